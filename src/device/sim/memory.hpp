#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "../memory_space.hpp"
#include "../queue.hpp"

namespace sheaf::detail {

/// Fills memory with what reads as NaN in floats and doubles, and as an unlikely integer.
void poison(void* memory, std::size_t bytes);

/// The simulator's device memory. Its pages are closed except while a kernel or a copy runs, and
/// each block ends at a page that is never open, so a stray access faults and is reported.
class sim_memory final : public memory_space {
 public:
  static sim_memory& get();
  /// A queue that runs each piece of work as it comes.
  std::shared_ptr<queue> make_queue();

  /// Opens all blocks while it lives.
  class opening {
   public:
    opening();
    opening(const opening&) = delete;
    opening& operator=(const opening&) = delete;
    ~opening();
  };

  void push() override {}
  void pop() noexcept override {}
  void* allocate(std::size_t bytes, std::size_t alignment, memory_kind kind) override;
  void release(void* block, memory_kind kind) noexcept override;
  bool holds(const void* address) override;
  void zero_now(void* block, std::size_t bytes) override;
  void download_now(void* to, const void* from, std::size_t bytes) override;

  /// What went wrong, if a fault at this address is about device memory.
  std::optional<std::string> explain_fault(const void* address);

 private:
  struct mapping {
    std::byte* pages;
    std::size_t page_bytes;
    std::byte* data;
    std::size_t bytes;
    memory_kind kind;
  };

  sim_memory();
  /// The mapping whose pages, or guard pages, hold the address.
  const mapping* around(const void* address) const;
  void protect_all(int protection) const;

  std::mutex mutex_;
  /// By the address at which the upper guard ends.
  std::map<std::uintptr_t, mapping> mappings_;
  std::size_t held_bytes_ = 0;
  int openings_ = 0;
};

}  // namespace sheaf::detail
