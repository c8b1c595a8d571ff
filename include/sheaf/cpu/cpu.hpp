#pragma once

#include <cstdint>
#include <optional>

namespace sheaf {

/// The vector instructions of a loop. `baseline` is what the calling file was compiled for.
enum class isa : std::uint8_t { baseline, avx2, avx512 };

struct cpu_options {
  /// From 1 to 1024. The default is SHEAF_THREADS, or else the cores that this process may use.
  std::optional<std::int64_t> threads{};
  /// The widest instructions to use, if the processor has them.
  isa widest = isa::avx512;
};

/// Runs calls on the calling thread, and on others once the work pays for them. Calls block.
/// It owns nothing, so it is cheap to make and to copy, and any thread may use it.
class cpu {
 public:
  static constexpr int max_threads = 1024;

  /// Throws std::invalid_argument for a bad thread count or SHEAF_THREADS.
  cpu() : cpu(cpu_options{}) {}
  explicit cpu(const cpu_options& options);

  /// The most threads that one call uses, the caller included.
  int threads() const { return threads_; }
  isa instructions() const { return instructions_; }

 private:
  int threads_;
  isa instructions_;
};

}  // namespace sheaf
