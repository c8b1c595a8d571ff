#include "builtin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace sheaf::verify {
namespace {

builtin variant_of(const builtin& full, const std::string& prefix, double ulps) {
  builtin made{prefix + full.name, full.signature, {ulps}, full.results, only_float, full.quirks};
  made.results[0].host = nullptr;
  made.quirks.may_flush = true;
  return made;
}

void add_fast_variants(std::vector<builtin>& rows) {
  // With CUDA's intrinsic, where it has one.
  const std::map<std::string, std::string> variants = {{"cos", "__cosf({0})"},
                                                       {"divide", "__fdividef({0}, {1})"},
                                                       {"exp", "__expf({0})"},
                                                       {"exp10", "__exp10f({0})"},
                                                       {"exp2", ""},
                                                       {"log", "__logf({0})"},
                                                       {"log10", "__log10f({0})"},
                                                       {"log2", "__log2f({0})"},
                                                       {"powr", "__powf({0}, {1})"},
                                                       {"recip", ""},
                                                       {"rsqrt", ""},
                                                       {"sin", "__sinf({0})"},
                                                       {"sqrt", ""},
                                                       {"tan", "__tanf({0})"}};
  std::vector<builtin> natives;
  for (const auto& [name, intrinsic] : variants) {
    const builtin full = *std::ranges::find(rows, name, &builtin::name);
    builtin& half = rows.emplace_back(variant_of(full, "half_", 8192));
    if (name == "sin" || name == "cos" || name == "tan") {
      half.domains = {{.min = -0x1p16,
                       .max = 0x1p16,
                       .special = {-wide_infinity, wide_infinity, std::nanl("")}}};
    }
    builtin& native = natives.emplace_back(variant_of(full, "native_", infinity));
    native.quirks.fixed = nullptr;
    native.ulps.cuda_float = infinity;
    native.cuda = spelled(intrinsic);
  }
  rows.insert(rows.end(), natives.begin(), natives.end());
}

/// OpenCL's overloads that take scalars beside vectors. Each call repeats its other arguments in
/// all lanes, and gives the result of one lane, by turns.
void add_scalar_overloads(std::vector<builtin>& rows) {
  const std::map<std::string, std::string_view> shapes = {
      {"clamp", "vss"}, {"fmax", "vs"}, {"fmin", "vs"},        {"ldexp", "vs"}, {"max", "vs"},
      {"min", "vs"},    {"mix", "vvs"}, {"smoothstep", "ssv"}, {"step", "sv"}};
  for (builtin row : std::vector(rows)) {
    const auto shape = shapes.find(row.name);
    if (shape == shapes.end()) continue;
    row.opencl = [name = row.name, kinds = shape->second](scalar type, int width) {
      const std::string_view lane = about(type).name;
      std::string text =
          fmt::format("((union {{{{ {0}{{n}} all; {0} each[{1}]; }}}}){{{{{2}(", lane, width, name);
      for (std::size_t k = 0; k < kinds.size(); ++k) {
        const std::string cast = kinds[k] == 'v' ? fmt::format("({}{{n}})", lane) : "";
        text += fmt::format("{}{}{{{}}}", k > 0 ? ", " : "", cast, k);
      }
      return text + fmt::format(")}}}}).each[sheaf_i % {}]", width);
    };
    row.name += "_scalar";
    row.quirks.whole_vector = true;
    row.results[0].host = nullptr;
    row.ulps.cuda_float = row.ulps.cuda_double = limits::absent;
    rows.push_back(std::move(row));
  }
}

}  // namespace

bool usual_edges(const call& at, wide expected) {
  const auto is_edge = [](wide value) { return value == 0 || !std::isfinite(value); };
  return is_edge(expected) || std::ranges::any_of(at.values, is_edge);
}

const std::vector<builtin>& builtin_table() {
  static const std::vector<builtin> table = [] {
    std::vector<builtin> rows = exact_functions();
    const auto add = [&](const std::vector<builtin>& more) {
      rows.insert(rows.end(), more.begin(), more.end());
    };
    add(elementary_functions());
    add_fast_variants(rows);
    add(common_functions());
    add(integer_functions());
    add_scalar_overloads(rows);
    add(relational_functions());
    return rows;
  }();
  return table;
}

}  // namespace sheaf::verify
