// The threads of one block on the host, and the rules by which they meet.
#pragma once

#include <sheaf/simt/thread.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../../cpu/sanitizers.hpp"
#include "fiber.hpp"

namespace sheaf::detail {

class block;

struct block_thread {
  enum class status : std::uint8_t { runnable, waiting, ended };

  block* home = nullptr;
  fiber* stack = nullptr;
  thread handle{};
  int rank = 0;
  status now = status::ended;
  meeting asked{};
  std::uint64_t answer = 0;
  /// What it did before a meeting, and what all did who met it there.
  ordering arrived;
  ordering released;
};

/// The threads that can run, first in, first out.
class ready_queue {
 public:
  /// It must be empty.
  void reserve(std::size_t threads) {
    if (threads > ring_.size()) ring_.resize(std::bit_ceil(threads));
  }
  std::size_t size() const { return back_ - front_; }
  block_thread*& operator[](std::size_t k) { return ring_[(front_ + k) & (ring_.size() - 1)]; }

  void push(block_thread& next) {
    next.now = block_thread::status::runnable;
    (*this)[size()] = &next;
    ++back_;
  }
  block_thread* pop() { return size() == 0 ? nullptr : ring_[front_++ & (ring_.size() - 1)]; }

 private:
  std::vector<block_thread*> ring_;
  std::size_t front_ = 0;
  std::size_t back_ = 0;
};

/// A thread has broken a rule. The kernel that runs it adds its own name.
struct broken_rule {
  const block_thread* by;
  std::string what;
};

class block {
 public:
  /// Threads before `first` have ended already, and the others are runnable.
  void open(std::span<block_thread> threads, std::int64_t number, int first);

  /// Throws broken_rule unless the thread may go to this meeting.
  void check_arrival(const block_thread& self, const meeting& asked) const;
  /// The thread waits, also if this throws. Those whose meeting is now complete go to `ready`.
  void arrive(block_thread& self, const meeting& asked, ready_queue& ready);
  /// Returns whether it was the last thread.
  bool leave(block_thread& self);
  /// Throws broken_rule if threads wait and none is left to release them.
  void check_progress() const {
    if (waiting_ > 0 && waiting_ == present_) throw explain_deadlock();
  }
  /// Releases all who wait, with no answer.
  void break_up(ready_queue& ready);

  std::span<block_thread> threads() const { return threads_; }

  std::int64_t id = 0;
  ordering began;
  ordering ended;

 private:
  void settle_block(block_thread& last, ready_queue& ready);
  void settle_warp(block_thread& last, ready_queue& ready);
  std::span<block_thread> warp_of(const block_thread& member) const;
  broken_rule explain_deadlock() const;

  std::span<block_thread> threads_;
  int present_ = 0;
  int waiting_ = 0;
  int at_barrier_ = 0;
  bool settling_ = false;
  std::array<std::uint32_t, most_group_size / warp_size> lanes_waiting_{};
};

}  // namespace sheaf::detail
