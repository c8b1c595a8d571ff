#include "workspace.hpp"

#include <unistd.h>

#include <chrono>

#include "../../columns/reject.hpp"
#include "kernel_texts.hpp"

namespace sheaf::detail {
namespace {

constexpr std::size_t most_programs = 256;
constexpr std::size_t most_spare_blocks = 32;
/// In all. It holds the longest launch's flags and a table of a million groups.
constexpr std::size_t most_spare_bytes = 160 << 20;
constexpr std::size_t most_spare_block_bytes = 64 << 20;

std::size_t limited(std::size_t own, std::optional<std::int64_t> asked, std::string_view name) {
  if (asked && *asked < 1) reject("the limit {} must be positive, not {}", name, *asked);
  return std::min<std::size_t>(own, asked.value_or(INT64_MAX));
}

/// Some drivers print warnings to the user's terminal.
jit::source source_of(const std::string& text, bool use_cache = true) {
  return {text, {"-w"}, use_cache};
}

/// No driver survives `fork`: calls in the child fail or hang.
bool has_forked() {
  static const pid_t first_user = getpid();
  return getpid() != first_user;
}

void expect_no_fork() {
  if (has_forked()) {
    reject<device_error>(
        "a device was opened before this process forked, so its driver is of no use here: spawn "
        "processes instead");
  }
}

}  // namespace

workspace_limits::workspace_limits(const jit::device_traits& traits, const device_limits& asked)
    // A CPU runs a block's threads in turn, so one will do, and it needs no atomics in its table.
    : group_size(std::bit_floor(limited(traits.is_cpu && !asked.group_size
                                            ? 1
                                            : std::min<std::size_t>(traits.most_group_size, 1024),
                                        asked.group_size, "group_size"))),
      blocks(traits.compute_units * (group_size == 1024 ? 2 : 4)),
      // Drivers keep a little for themselves.
      shared_bytes(
          limited(traits.most_local_bytes - std::min<std::size_t>(traits.most_local_bytes, 1024),
                  asked.shared_bytes, "shared_bytes")),
      // So that two blocks share a multiprocessor.
      usual_shared_bytes(shared_bytes / 2),
      memory_bytes(limited(traits.memory_bytes, asked.memory_bytes, "memory_bytes")),
      buffer_bytes(traits.most_buffer_bytes),
      // Long beside the cost of a launch, or on a CPU short enough to stay in its cache.
      staged_bytes(std::min<std::size_t>(traits.is_cpu ? 8 << 20 : 32 << 20,
                                         std::bit_floor(memory_bytes) / 8)),
      launch_rows(static_cast<std::int64_t>(limited(1 << 29, asked.launch_rows, "launch_rows"))),
      use_cache(asked.use_cache) {
  if (asked.group_size && !std::has_single_bit(static_cast<std::uint64_t>(*asked.group_size)))
    reject("the limit group_size must be a power of two, not {}", *asked.group_size);
  const auto expect = [&](bool has, std::string_view what) {
    if (!has)
      reject<device_error>("{} ({}) lacks {}, which queries need", traits.id, traits.name, what);
  };
  expect(traits.doubles, "doubles");
  expect(traits.int64 && traits.int64_atomics, "64-bit atomics");
}

workspace::workspace(std::unique_ptr<jit::device> opened, const device_limits& asked)
    : device(std::move(opened)), limits(device->traits(), asked) {}

jit::kernel& workspace::kernel(const std::string& text, const std::string& name) {
  auto found = programs_.find(text);
  if (found == programs_.end()) {
    const auto start = std::chrono::steady_clock::now();
    found =
        programs_.emplace(text, compiled{device->compile(source_of(text, limits.use_cache)), {}})
            .first;
    report.compile_seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    report.compiled.push_back(text);
  }
  std::unique_ptr<jit::kernel>& known = found->second.kernels[name];
  if (!known) known = found->second.program->find(name);
  return *known;
}

void workspace::expect_room(std::size_t bytes, std::string_view purpose) const {
  const std::size_t used = used_bytes_ + staged_[0].bytes + staged_[1].bytes;
  if (bytes > limits.buffer_bytes || used + bytes > limits.memory_bytes) {
    reject<device_error>(
        "{} is out of memory: {} takes {} bytes, with {} of {} in use and at most {} in one block",
        device->traits().id, purpose, bytes, used, limits.memory_bytes, limits.buffer_bytes);
  }
}

workspace::block workspace::allocate(std::size_t bytes, std::string_view purpose) {
  const bool is_kept = bytes <= std::min(most_spare_block_bytes, limits.memory_bytes / 16);
  if (is_kept) bytes = std::bit_ceil(std::max<std::size_t>(bytes, 256));
  expect_room(bytes, purpose);
  auto spare = spare_.extract(bytes);
  std::unique_ptr<jit::memory> made = spare ? std::move(spare.mapped()) : device->allocate(bytes);
  used_bytes_ += bytes;
  return {made.release(), [this, bytes, is_kept](jit::memory* done) {
            std::unique_ptr<jit::memory> own(done);
            used_bytes_ -= bytes;
            if (is_kept) keep(bytes, std::move(own));
          }};
}

void workspace::keep(std::size_t bytes, std::unique_ptr<jit::memory> done) {
  std::size_t total = bytes;
  for (const auto& one : spare_) total += one.first;
  while (!spare_.empty() && (total > most_spare_bytes || spare_.size() >= most_spare_blocks))
    total -= spare_.extract(std::prev(spare_.end())).key();
  if (spare_.count(bytes) < 4) spare_.emplace(bytes, std::move(done));
}

jit::staging& workspace::staging(int turn, std::size_t bytes) {
  staged& one = staged_.at(turn);
  if (bytes > one.bytes) {
    one = {};
    bytes = std::bit_ceil(bytes);
    expect_room(bytes, "the input");
    one = {device->stage(bytes), bytes, std::nullopt};
  }
  return *one.memory;
}

std::uint64_t workspace::staging_address(int turn) {
  staged& one = staged_.at(turn);
  if (one.address) return *one.address;
  std::uint64_t address = 0;
  const block answer = allocate(sizeof address, "an address");
  kernel(std::string(kernel_texts::fetch), "sheaf_address")
      .launch({1, 1}, std::array<jit::argument, 2>{one.memory->block(), *answer});
  answer->read(std::as_writable_bytes(std::span(&address, 1)), 0);
  return one.address.emplace(address);
}

void workspace::fetch(std::span<const std::uint64_t> addresses, std::size_t width, std::byte* to) {
  const std::uint64_t bytes = addresses.size() * width;
  if (bytes == 0) return;
  const block list = upload(addresses, "a list of rows");
  const block copies = allocate(bytes, "a copy of a column");
  jit::kernel& copy = kernel(std::string(kernel_texts::fetch), "sheaf_fetch");
  const std::uint64_t piece = width;
  copy.launch({limits.blocks, std::min(limits.group_size, copy.most_group_size())},
              std::array<jit::argument, 4>{*list, piece, bytes, *copies});
  copies->read({to, bytes}, 0);
}

void workspace::end_query() {
  device->wait();
  if (programs_.size() > most_programs) programs_.clear();
  report = {};
}

void compile_for_cuda(const std::string& text, int capability) {
  jit::open_cuda_compiler(capability)->compile(source_of(text));
}

workspace_pool::workspace_pool(std::string_view name, const device_limits& asked) : asked_(asked) {
  if (name == "cpu") reject("a sheaf::device is not the CPU: pass a sheaf::cpu for that");
  expect_no_fork();
  idle_.push_back(std::make_unique<workspace>(jit::open(name), asked));
  traits = idle_[0]->device->traits();
  if (traits.speaks == jit::language::cuda)
    gpu = std::stoi(traits.id.substr(traits.id.find(':') + 1));
}

workspace_pool::~workspace_pool() {
  if (!has_forked()) return;
  for (std::unique_ptr<workspace>& one : idle_) std::ignore = one.release();
}

workspace_pool::lease workspace_pool::take() {
  expect_no_fork();
  std::unique_ptr<workspace> taken;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    taken = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!taken) taken = std::make_unique<workspace>(jit::open(traits.id), asked_);
  return {taken.release(), [this](workspace* done) {
            std::unique_ptr<workspace> own(done);
            try {
              own->end_query();
            } catch (const device_error&) {
              return;  // The query has reported that, and the next starts afresh.
            }
            const std::scoped_lock lock(mutex_);
            idle_.push_back(std::move(own));
          }};
}

}  // namespace sheaf::detail
