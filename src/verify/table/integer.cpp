// OpenCL's integer functions, and those of CUDA's intrinsics that are the same.
#include <algorithm>
#include <map>

#include "builtin.hpp"

namespace sheaf::verify {
namespace {

__extension__ using huge = __int128;
__extension__ using unsigned_huge = unsigned __int128;

/// One call in 128 bits, where nothing but a product of two ulongs overflows.
struct operands {
  explicit operands(const call& at)
      : type(at.type), raw(at.raw[0]), x(own(0, at)), y(own(1, at)), z(own(2, at)) {}

  huge wrapped(unsigned_huge value) const {
    const bits low = static_cast<bits>(value) & all_bits(type);
    return about(type).is_signed ? huge{low ^ top_bit(type)} - top_bit(type) : huge{low};
  }
  huge least() const { return wrapped(at_rank(type, 0)); }
  huge greatest() const { return wrapped(at_rank(type, all_bits(type))); }
  huge saturated(huge value) const { return std::clamp(value, least(), greatest()); }
  /// Modulo 2^128.
  unsigned_huge product() const {
    return static_cast<unsigned_huge>(x) * static_cast<unsigned_huge>(y);
  }

  scalar type;
  unsigned size = bit_count(type);
  bits raw;
  huge x;
  huge y;
  huge z;

 private:
  huge own(int k, const call& at) const { return wrapped(at.raw[k]); }
};

using rule = huge (*)(const operands&);

builtin row(const char* name, std::string_view signature, rule answer,
            std::vector<scalar> types = integers, quirks own = {}) {
  const auto screen = [answer](const call& at) -> wide {
    const huge value = answer(operands(at));
    if (value < 0) return static_cast<std::int64_t>(value);
    return static_cast<bits>(value);
  };
  return {name, signature, {}, {{.screen = screen}}, std::move(types), own};
}

huge saturated_mad(const operands& v) {
  if (about(v.type).is_signed) return v.saturated((v.x * v.y) + v.z);
  return static_cast<huge>(std::min<unsigned_huge>(v.product() + v.z, v.greatest()));
}

huge rotated(const operands& v) {
  const unsigned_huge moved = unsigned_huge{v.raw} << (static_cast<unsigned>(v.y) % v.size);
  return v.wrapped(moved | (moved >> v.size));
}

bool fits_24_bits(const call& at) {
  const wide least = about(at.type).is_signed ? -0x1p23 : 0;
  return std::min(at.x(), at.y()) >= least && std::max(at.x(), at.y()) < least + 0x1p24;
}

/// For int, uint, long and ulong. Null where CUDA has none.
void add_cuda_names(builtin& function) {
  static const std::map<std::string_view, std::array<const char*, 4>> names = {
      {"abs_diff", {"__sad({0}, {1}, 0)", "__usad({0}, {1}, 0)"}},
      {"clz", {"__clz({0})", "__clz({0})", "__clzll({0})", "__clzll({0})"}},
      {"hadd", {"__hadd({0}, {1})", "__uhadd({0}, {1})"}},
      {"max", {"max({0}, {1})", "umax({0}, {1})", "llmax({0}, {1})", "ullmax({0}, {1})"}},
      {"min", {"min({0}, {1})", "umin({0}, {1})", "llmin({0}, {1})", "ullmin({0}, {1})"}},
      {"mul24", {"__mul24({0}, {1})", "__umul24({0}, {1})"}},
      {"mul_hi",
       {"__mulhi({0}, {1})", "__umulhi({0}, {1})", "__mul64hi({0}, {1})", "__umul64hi({0}, {1})"}},
      {"popcount", {"__popc({0})", "__popc({0})", "__popcll({0})", "__popcll({0})"}},
      {"rhadd", {"__rhadd({0}, {1})", "__urhadd({0}, {1})"}}};
  const auto found = names.find(function.name);
  if (found == names.end()) return;
  function.ulps = exact_everywhere;
  function.cuda = [&texts = found->second](scalar type, int) -> std::string {
    const int k = static_cast<int>(type) - static_cast<int>(scalar::i32);
    return k >= 0 && texts[k] != nullptr ? texts[k] : "";
  };
}

}  // namespace

std::vector<builtin> integer_functions() {
  using in = const operands&;
  const std::vector<scalar> words = {scalar::i32, scalar::u32};
  const std::vector<scalar> halves(integers.begin(), integers.end() - 2);
  std::vector<builtin> rows = {
      row("abs", "U:T", [](in v) { return std::max(v.x, -v.x); }),
      row("abs_diff", "U:TT", [](in v) { return std::max(v.x - v.y, v.y - v.x); }),
      row("add_sat", "T:TT", [](in v) { return v.saturated(v.x + v.y); }),
      row("sub_sat", "T:TT", [](in v) { return v.saturated(v.x - v.y); }),
      row("hadd", "T:TT", [](in v) { return (v.x + v.y) >> 1; }),
      row("rhadd", "T:TT", [](in v) { return (v.x + v.y + 1) >> 1; }),
      row("clamp", "T:TTT", [](in v) { return std::min(std::max(v.x, v.y), v.z); }, integers,
          {.defined = [](const call& at) { return at.y() <= at.z(); }}),
      row("min", "T:TT", [](in v) { return std::min(v.x, v.y); }),
      row("max", "T:TT", [](in v) { return std::max(v.x, v.y); }),
      row("clz", "T:T", [](in v) { return huge{v.size} - std::bit_width(v.raw); }),
      row("ctz", "T:T", [](in v) { return std::min<huge>(v.size, std::countr_zero(v.raw)); },
          integers, {.least_opencl = 200}),
      row("popcount", "T:T", [](in v) { return huge{std::popcount(v.raw)}; }),
      row("mul_hi", "T:TT", [](in v) { return v.wrapped(v.product() >> v.size); }),
      row("mad_hi", "T:TTT", [](in v) { return v.wrapped((v.product() >> v.size) + v.z); }),
      row("mad_sat", "T:TTT", saturated_mad),
      row("rotate", "T:TT", rotated),
      row(
          "upsample", "W:TU", [](in v) { return (v.x << v.size) | (v.y & all_bits(v.type)); },
          halves),
      row("mul24", "T:TT", [](in v) { return v.wrapped(v.product()); }, words,
          {.defined = fits_24_bits}),
      row("mad24", "T:TTT", [](in v) { return v.wrapped(v.product() + v.z); }, words,
          {.defined = fits_24_bits}),
  };
  for (builtin& function : rows) {
    add_cuda_names(function);
    if (function.quirks.defined != fits_24_bits) continue;
    const domain narrow{.min = -0x1p23, .max = 0x1p24 - 1, .special = {0x1p23 - 1}};
    function.domains = {narrow, narrow, {}};
  }
  return rows;
}

}  // namespace sheaf::verify
