#include "fiber.hpp"

#include <sys/mman.h>

#include <atomic>
#include <new>

namespace sheaf::detail {
namespace {

namespace context = boost::context::detail;

/// Room for a few of the largest values. Only the pages that are touched take memory.
constexpr std::size_t stack_bytes = std::size_t{1} << 20;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

/// Each guard page splits a mapping, and Linux allows a process 65,530 of them.
constexpr int most_guarded = 16'384;
std::atomic<int> guarded_stacks = 0;

}  // namespace

fiber::fiber(void (*entry)(void*), void* argument)
    : entry_(entry),
      argument_(argument),
      mapping_(mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  madvise(mapping_, guard_bytes + stack_bytes, MADV_NOHUGEPAGE);
  guarded_ = guarded_stacks < most_guarded && mprotect(mapping_, guard_bytes, PROT_NONE) == 0;
  if (guarded_) ++guarded_stacks;

  // Stacks that all began at the same place in a page would share a few sets of the cache.
  static thread_local std::size_t made = 0;
  auto* const bottom = static_cast<std::byte*>(mapping_) + guard_bytes;
  bottom_ = bottom;
  size_ = stack_bytes - (made++ * 9 % 1024 * 64);
  context_ = context::make_fcontext(bottom + size_, size_, start);
  if (ordering::watched()) race_context_ = __tsan_create_fiber(0);
}

fiber::~fiber() {
  if (mapping_ == nullptr) return;
  if (ordering::watched()) __tsan_destroy_fiber(race_context_);
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(bottom_, size_);
  if (guarded_) --guarded_stacks;
  munmap(mapping_, guard_bytes + stack_bytes);
}

void fiber::start(context::transfer_t from) {
  fiber& self = *static_cast<fiber*>(from.data);
  self.resumed(from, nullptr);
  self.entry_(self.argument_);
}

}  // namespace sheaf::detail
