#include <sheaf/cpu/cpu.hpp>

#include <sheaf/index/refuse.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include "workers.hpp"

namespace sheaf {
namespace {

bool valid_threads(std::int64_t threads) { return threads >= 1 && threads <= cpu::max_threads; }

int choose_threads(const cpu_options& options) {
  if (options.threads) {
    if (!valid_threads(*options.threads)) {
      detail::refuse("sheaf::cpu: threads is ", *options.threads, ", but must be from 1 to ",
                     cpu::max_threads);
    }
    return static_cast<int>(*options.threads);
  }
  const char* setting = std::getenv("SHEAF_THREADS");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return std::min(detail::usable_cores(), cpu::max_threads);

  int threads = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), threads);
  if (error != std::errc{} || end != text.end() || !valid_threads(threads)) {
    detail::refuse("sheaf::cpu: SHEAF_THREADS is \"", setting,
                   "\", but must be a whole number from 1 to ", cpu::max_threads);
  }
  return threads;
}

isa widest_supported() {
#if defined(__x86_64__)
  __builtin_cpu_init();  // A cpu may be constructed before the runtime's own constructor has run.
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return isa::avx512;
  }
  if (__builtin_cpu_supports("avx2")) return isa::avx2;
#endif
  return isa::baseline;
}

}  // namespace

cpu::cpu(const cpu_options& options)
    : threads_(choose_threads(options)),
      instructions_(std::min(options.widest, widest_supported())) {}

}  // namespace sheaf
