// Runs the threads of a few blocks in turn, on fibers of the calling thread.
#pragma once

#include <array>
#include <deque>
#include <exception>
#include <optional>
#include <random>
#include <string_view>
#include <vector>

#include "block.hpp"

namespace sheaf::detail {

/// Throws device_error, which names the executor, the block and the thread.
[[noreturn]] void report(bool simulated, std::int64_t block, int rank, std::string_view what);

class crew {
 public:
  static constexpr int most_blocks = 4;

  struct job {
    callback<const thread&> kernel;
    /// The handle of thread 0 at each place, but for its block.
    std::array<thread, most_blocks> first_threads;
    /// Looks at a thread whenever it stops, and may throw broken_rule.
    std::optional<callback<const block_thread&>> inspect{};
    /// Gets the place of a block that has ended.
    std::optional<callback<int>> vacated{};
    /// With a seed, threads run in a random order and are reported as simulated.
    std::optional<std::uint64_t> seed{};
    int places = 1;
  };

  /// An idle crew of this thread's, with a fiber for each thread of each place.
  static crew& hire(const job& work);
  void dismiss();

  /// Starts a block at one of the places.
  void start(int place, std::int64_t id);
  /// Starts a block whose earlier threads have ended, and of which the caller is thread `rank`.
  void join_as(std::int64_t id, int rank);
  /// Ends the caller's own thread, if it is one, and runs all others to their end. Returns the
  /// first exception of any.
  std::exception_ptr finish();
  /// Makes all threads that have started throw, and no others start.
  void fail(std::exception_ptr error);

  std::uint64_t meet(const meeting& asked);
  void interleave();

  const block_thread& current() const { return *current_; }
  int place_of(const block_thread& member) const {
    return static_cast<int>(member.home - blocks_.data());
  }

 private:
  static void serve(void* self);
  block& open(int place, std::int64_t id, int first);
  void end_thread(block_thread& self);
  [[gnu::always_inline]] inline void pass_on(fiber& from);
  template <class Work>
  void guard(const Work& work);

  std::optional<job> held_;
  /// Null while the crew is idle.
  const job* job_ = nullptr;
  std::deque<fiber> fibers_;
  fiber caller_;
  std::vector<block_thread> threads_;
  std::array<block, most_blocks> blocks_;
  ready_queue ready_;
  block_thread* current_ = nullptr;
  std::minstd_rand random_;
  std::exception_ptr error_;
};

}  // namespace sheaf::detail
