#include "memory.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <sheaf/index/grid.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "../fail.hpp"

namespace sheaf::detail {
namespace {

/// A multiple of every page size.
constexpr std::size_t guard_bytes = std::size_t{64} << 10;
/// The widest load of a GPU. More would only hide longer overruns.
constexpr std::size_t least_alignment = 16;

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Half of the machine's memory. Blocks are filled at once, so more would get the process killed.
std::size_t capacity() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
}

struct sigaction earlier_handler;

// The fault is synchronous and in user code, so this thread holds no lock that the report needs.
void on_fault(int signal, siginfo_t* info, void* context) {
  if (const auto report = sim_memory::get().explain_fault(info->si_addr)) {
    std::fputs(report->c_str(), stderr);
    std::abort();
  }
  if ((earlier_handler.sa_flags & SA_SIGINFO) != 0) {
    earlier_handler.sa_sigaction(signal, info, context);
  } else {
    sigaction(signal, &earlier_handler, nullptr);
    std::raise(signal);
  }
}

class eager_queue final : public queue {
 public:
  using queue::queue;

 private:
  void enqueue_upload(void* to, const void* from, std::size_t bytes) override {
    space.download_now(to, from, bytes);
  }
  void enqueue_zero(void* block, std::size_t bytes) override { space.zero_now(block, bytes); }
  void drain() override {}
  bool capturing() override { return false; }
};

}  // namespace

void poison(void* memory, std::size_t bytes) {
  constexpr std::array<unsigned char, 4> pattern{0xA5, 0xA5, 0xF5, 0xFF};
  auto* const first = static_cast<unsigned char*>(memory);
  std::memcpy(first, pattern.data(), std::min(bytes, pattern.size()));
  for (std::size_t done = pattern.size(); done < bytes; done *= 2) {
    std::memcpy(first + done, first, std::min(done, bytes - done));
  }
}

sim_memory& sim_memory::get() {
  // Never destroyed, because a static buffer may outlive any other static.
  static auto* const memory = new sim_memory;
  return *memory;
}

sim_memory::sim_memory() {
  struct sigaction handler{};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &handler, &earlier_handler);
}

std::shared_ptr<queue> sim_memory::make_queue() { return std::make_shared<eager_queue>(*this); }

sim_memory::opening::opening() {
  sim_memory& memory = get();
  const std::scoped_lock lock(memory.mutex_);
  if (memory.openings_++ == 0) memory.protect_all(PROT_READ | PROT_WRITE);
}

sim_memory::opening::~opening() {
  sim_memory& memory = get();
  const std::scoped_lock lock(memory.mutex_);
  if (--memory.openings_ == 0) memory.protect_all(PROT_NONE);
}

void sim_memory::protect_all(int protection) const {
  for (const auto& [end, block] : mappings_) {
    if (block.kind == memory_kind::device) mprotect(block.pages, block.page_bytes, protection);
  }
}

void* sim_memory::allocate(std::size_t bytes, std::size_t alignment, memory_kind kind) {
  const std::scoped_lock lock(mutex_);
  if (bytes > capacity() - held_bytes_) {
    fail("sheaf::sim: out of memory for {} bytes: {} of {} are in use", bytes, held_bytes_,
         capacity());
  }
  const std::size_t padded = round_up(bytes, std::max(alignment, least_alignment));
  const std::size_t page_bytes = round_up(padded, static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
  const std::size_t whole = page_bytes + (2 * guard_bytes);
  void* base = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* pages = base != MAP_FAILED ? static_cast<std::byte*>(base) + guard_bytes : nullptr;
  if (pages == nullptr || mprotect(pages, page_bytes, PROT_READ | PROT_WRITE) != 0) {
    const int cause = errno;
    if (pages != nullptr) munmap(base, whole);
    fail("sheaf::sim: out of memory for {} bytes: {}", bytes,
         std::generic_category().message(cause));
  }
  poison(pages, page_bytes);
  if (kind == memory_kind::device && openings_ == 0) mprotect(pages, page_bytes, PROT_NONE);

  std::byte* data = pages + (page_bytes - padded);
  mappings_[reinterpret_cast<std::uintptr_t>(base) + whole] = {pages, page_bytes, data, bytes,
                                                               kind};
  held_bytes_ += bytes;
  return data;
}

void sim_memory::release(void* block, memory_kind /*kind*/) noexcept {
  if (block == nullptr) return;
  const std::scoped_lock lock(mutex_);
  const auto found = mappings_.upper_bound(reinterpret_cast<std::uintptr_t>(block));
  munmap(found->second.pages - guard_bytes, found->second.page_bytes + (2 * guard_bytes));
  held_bytes_ -= found->second.bytes;
  mappings_.erase(found);
}

const sim_memory::mapping* sim_memory::around(const void* address) const {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const auto found = mappings_.upper_bound(at);
  const bool inside = found != mappings_.end() &&
                      at >= reinterpret_cast<std::uintptr_t>(found->second.pages - guard_bytes);
  return inside ? &found->second : nullptr;
}

bool sim_memory::holds(const void* address) {
  const std::scoped_lock lock(mutex_);
  return around(address) != nullptr;
}

void sim_memory::zero_now(void* block, std::size_t bytes) {
  const opening open;
  std::memset(block, 0, bytes);
}

void sim_memory::download_now(void* to, const void* from, std::size_t bytes) {
  const opening open;
  std::memcpy(to, from, bytes);
}

std::optional<std::string> sim_memory::explain_fault(const void* address) {
  const std::scoped_lock lock(mutex_);
  const mapping* block = around(address);
  if (block == nullptr) return std::nullopt;
  const std::ptrdiff_t offset = static_cast<const std::byte*>(address) - block->data;
  if (running_grid != nullptr && running_grid->simulated) {
    const grid_position at = running_grid->position();
    return fmt::format(
        "sheaf::sim: block {}, thread {}: touched byte {} of a device array of {} bytes\n",
        at.block, at.thread, offset, block->bytes);
  }
  return fmt::format(
      "sheaf::sim: host code touched device memory, at byte {} of an array of {} bytes; read a "
      "buffer on sheaf::cpu first\n",
      offset, block->bytes);
}

}  // namespace sheaf::detail
