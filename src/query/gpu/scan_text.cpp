#include "scan_text.hpp"

#include "../state/splitting.hpp"
#include "kernel_texts.hpp"
#include "step_text.hpp"

namespace sheaf::detail {
namespace {

using keeps = cell_plan::keeps;
using holds = lane_plan::holds;

/// Writes the statements that turn a row's values into its key and lanes.
class entry_writer {
 public:
  entry_writer(step_writer& out, const plan& of, const table_layout& layout, const guesses& guessed,
               std::vector<value_text> carried)
      : out_(out), of_(of), layout_(layout), guessed_(guessed), carried_(std::move(carried)) {}

  void write() {
    layout_.direct ? write_place() : write_key_words();
    for (std::size_t k = 0; k < layout_.lanes.size(); k += write_lanes(k)) {
    }
    for (std::size_t k = 0; k < layout_.paired.size(); ++k) {
      const int place = of_.cells[layout_.paired[k]].a;
      out_.line("pairs[{}].value = {};", k, as_key(place));
      out_.line("pairs[{}].valid = {};", k, carried_[place].valid);
    }
  }

 private:
  bool is_real(int place) const { return of_.type_of_carried(place).is == kind::real; }

  std::string as_key(int place) const {
    const std::string& value = carried_[place].value;
    return is_real(place) ? fmt::format("sheaf_narrow(sheaf_real_key({}))", value) : value;
  }
  std::string as_real(int place) const {
    const std::string& value = carried_[place].value;
    return is_real(place) ? value : fmt::format("sheaf_exact_double({}, &spill)", value);
  }

  void write_place() {
    out_.line("key[0] = 0;");
    for (const key_plan& key : layout_.keys) {
      const std::string least = out_.words.add(key.range.least);
      const std::string span = out_.words.add(key.range.span);
      const std::string stride = &key == layout_.keys.data() ? "1" : out_.words.add(key.stride);
      out_.line("key[0] += sheaf_digit({}, {}, {}, {}, &spill) * (sheaf_u32){};", as_key(key.place),
                carried_[key.place].valid, least, span, stride);
    }
  }

  void write_key_words() {
    if (layout_.has_null_word) out_.line("key[{}] = 0;", layout_.key_words - 1);
    for (const key_plan& key : layout_.keys) {
      out_.line("key[{}] = {}.low;", key.first_word, as_key(key.place));
      if (key.words > 1) out_.line("key[{}] = {}.high;", key.first_word + 1, as_key(key.place));
      if (key.nullable) {
        out_.line("key[{}] |= (sheaf_u64)!{} << {};", layout_.key_words - 1,
                  carried_[key.place].valid, &key - layout_.keys.data());
      }
    }
  }

  /// Returns how many it has written.
  std::size_t write_lanes(std::size_t first) {
    const lane_plan& lane = layout_.lanes[first];
    if (lane.what == holds::rows) {
      out_.line("lanes[0] = 1;");
      return 1;
    }
    const cell_plan& cell = of_.cells[lane.cell];
    const value_text& a = carried_[cell.a];
    if (lane.what == holds::limb) return write_sum(cell, guessed_.sums[lane.cell], first);
    if (lane.what == holds::nulls) out_.line("lanes[{}] = !{};", first, a.valid);
    if (lane.what == holds::infinity) {
      out_.line("lanes[{}] = !sheaf_is_finite({}) && !({} {} 0);", first, a.value, a.value,
                lane.infinity == plus_infinity ? '<' : '>');
    }
    if (lane.what == holds::score) write_score(cell, first);
    return 1;
  }

  void write_score(const cell_plan& cell, std::size_t lane) {
    const value_text& a = carried_[cell.a];
    const bool is_unsigned = layout_.lanes[lane].is_unsigned;
    const std::string score = is_real(cell.a) ? "sheaf_real_score(" + a.value
                                              : fmt::format("sheaf_score({}.low{}", a.value,
                                                            is_unsigned ? " ^ (1UL << 63)" : "");
    out_.line("lanes[{}] = {} ? {}, {}) : 0;", lane, a.valid, score, cell.what == keeps::greatest);
    // The worst score stands for no value, unless it is the type's own worst.
    if (of_.type_of_carried(cell.a).is == kind::decimal && !of_.type_of_carried(cell.a).is_narrow())
      out_.line("if ({} && lanes[{}] == 0) spill |= sheaf_too_broad;", a.valid, lane);
  }

  std::size_t write_sum(const cell_plan& cell, const sum_guess& sum, std::size_t first) {
    const std::string& a = carried_[cell.a].value;
    const bool products = cell.what == keeps::products;
    if (!of_.sums_reals(cell)) {
      out_.line(
          "whole_rest = {};",
          products ? fmt::format("sheaf_product({}, {}, &spill)", a, carried_[cell.b].value) : a);
      const std::size_t top = first + sum.windows[0].limbs - 1;
      for (std::size_t lane = first; lane < top; ++lane)
        out_.line("lanes[{}] = sheaf_cut_whole(&whole_rest);", lane);
      out_.line("lanes[{}] = sheaf_top_limb(sheaf_low(whole_rest, sheaf_outside, &spill), &spill);",
                top);
    } else if (products) {
      out_.line("sheaf_real_product({}, {}, &rest, &lost, &spill);", as_real(cell.a),
                as_real(cell.b));
      write_limbs("rest", first, sum.windows[0].limbs);
      write_limbs("lost", first + sum.windows[0].limbs, sum.windows[1].limbs);
    } else {
      out_.line("rest = {};",
                sum.infinities ? fmt::format("sheaf_is_finite({0}) ? {0} : 0", a) : a);
      write_limbs("rest", first, sum.windows[0].limbs);
    }
    return sum.windows[0].limbs + sum.windows[1].limbs;
  }

  void write_limbs(std::string_view rest, std::size_t first, int limbs) {
    for (std::size_t lane = first + limbs; lane-- > first;) {
      const std::string limb =
          fmt::format("sheaf_cut_limb(&{}, {})", rest,
                      out_.words.add_real(magic_for(layout_.lanes[lane].exponent)));
      out_.line("lanes[{}] = {};", lane,
                lane + 1 == first + limbs ? fmt::format("sheaf_top_limb({}, &spill)", limb) : limb);
    }
    out_.line("if ({} != 0) spill |= sheaf_outside;", rest);
  }

  step_writer& out_;
  const plan& of_;
  const table_layout& layout_;
  const guesses& guessed_;
  std::vector<value_text> carried_;
};

/// The rows that a thread loads at once. A GPU's bandwidth takes some 40 bytes in flight for each
/// thread, but each row repeats the kernel's code, which pays only where that is short.
int rows_ahead(const device_plan& planned, const table_layout& layout, std::string_view body,
               const workspace_limits& limits) {
  if (limits.group_size == 1 || !layout.shared || !layout.paired.empty() ||
      std::ranges::count(body, '\n') > 40)
    return 1;
  std::size_t row_bytes = 4;
  for (const device_input& one : planned.inputs) row_bytes += std::max(one.type.bytes, 4);
  return static_cast<int>(std::clamp<std::size_t>(64 / row_bytes, 1, layout.cached ? 2 : 4));
}

}  // namespace

scan_text scan_text::write(const device_plan& planned, const guesses& guessed,
                           const input_form& form, const workspace_limits& limits,
                           grouping wanted) {
  step_writer out(planned, form, guessed.broad);
  std::vector<value_text> carried = out.write_steps();
  std::vector<bool> may_be_null(carried.size());
  for (std::size_t k = 0; k < carried.size(); ++k) may_be_null[k] = carried[k].may_be_null();
  table_layout layout(planned.of, guessed, may_be_null, limits, wanted);
  entry_writer(out, planned.of, layout, guessed, std::move(carried)).write();
  const int ahead = rows_ahead(planned, layout, out.body, limits);
  return {
      std::move(layout),
      fmt::format(
          "#define SHEAF_AHEAD {}\n{}\nSHEAF_OP int sheaf_evaluate(SHEAF_EVALUATE_PARAMETERS) {{\n"
          "  int spill = 0, reason;\n  double rest, lost;\n  sheaf_whole "
          "whole_rest;\n{}  return spill;\n}}\n",
          ahead, out.loader(), out.body),
      out.words.all()};
}

std::string scan_text::whole() const {
  using namespace kernel_texts;
  return fmt::format("{}{}{}\n{}\n{}{}", layout.constants(false), launch, operators, own, tables,
                     scan);
}

}  // namespace sheaf::detail
