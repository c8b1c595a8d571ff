// <cfenv> has no word for flushing, and saving a whole environment costs more than a small call.
#include <sheaf/cpu/float_mode.hpp>

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace sheaf::detail {
namespace {

#if defined(__x86_64__)

// The low word is MXCSR: rounding, flush-to-zero and denormals-are-zero. The high word is the x87
// control word, for long double: rounding and precision.
constexpr std::uint64_t mode_bits = 0x0F00'0000'E040;
constexpr std::uint64_t default_mode = 0x0300'0000'0000;

std::uint64_t read_control() {
  std::uint16_t x87 = 0;
  asm volatile("fnstcw %0" : "=m"(x87));
  return (std::uint64_t{x87} << 32) | _mm_getcsr();
}

void write_control(std::uint64_t control) {
  const auto x87 = static_cast<std::uint16_t>(control >> 32);
  asm volatile("fldcw %0" : : "m"(x87));
  _mm_setcsr(static_cast<std::uint32_t>(control));
}

#elif defined(__aarch64__)

// FPCR: default NaN, flush-to-zero, rounding, and the half-precision and input flushes.
constexpr std::uint64_t mode_bits = 0x03C8'0003;
constexpr std::uint64_t default_mode = 0;

std::uint64_t read_control() {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}

void write_control(std::uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }

#else
#error "sheaf: the supported processors are x86-64 and AArch64."
#endif

/// Returns the mode that was set before. Writing is slow, and seldom needed.
std::uint64_t set_mode(std::uint64_t mode) {
  const std::uint64_t control = read_control();
  if ((control & mode_bits) != mode) write_control((control & ~mode_bits) | mode);
  // With link-time optimisation too, no load or store of the caller's moves across this call.
  asm volatile("" : : : "memory");
  return control & mode_bits;
}

}  // namespace

default_float_mode::default_float_mode() noexcept : saved_(set_mode(default_mode)) {}

default_float_mode::~default_float_mode() {
  asm volatile("" : : : "memory");
  set_mode(saved_);
}

}  // namespace sheaf::detail
