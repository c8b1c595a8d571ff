#include "table_layout.hpp"

#include <fmt/format.h>
#include <sheaf/reduce/limbs.hpp>

#include "launch.hpp"

namespace sheaf::detail {
namespace {

using keeps = cell_plan::keeps;
using holds = lane_plan::holds;

constexpr std::uint64_t most_places = 1 << 26;
/// A smaller hashed table in shared memory would catch too few rows.
constexpr std::size_t least_cached = 8;

}  // namespace

table_layout::table_layout(const plan& of, const guesses& guessed,
                           const std::vector<bool>& nullable, const workspace_limits& limits,
                           grouping wanted)
    : broad(guessed.broad) {
  plan_lanes(of, guessed, nullable);
  plan_keys(of, guessed, nullable);
  choose_strategy(guessed, limits, wanted);
}

void table_layout::plan_lanes(const plan& of, const guesses& guessed,
                              const std::vector<bool>& nullable) {
  lanes.push_back({holds::rows});
  std::vector<lane_plan> greatest;
  for (int k = 0; k < std::ssize(of.cells); ++k) {
    const cell_plan& cell = of.cells[k];
    const data_type& type = of.type_of_carried(cell.a);
    const bool is_extreme = cell.what == keeps::least || cell.what == keeps::greatest;
    const bool is_unsigned = type.format == "L";
    const bool has_score = type.held() == held_as::whole ? type.is_narrow() || is_unsigned || !broad
                                                         : type.is == kind::real;
    if (cell.what == keeps::nulls && nullable[cell.a]) lanes.push_back({holds::nulls, k});
    if (is_extreme && has_score)
      greatest.push_back({.what = holds::score, .cell = k, .is_unsigned = is_unsigned});
    if (cell.what == keeps::distinct || (is_extreme && !has_score)) paired.push_back(k);

    for (const int part : {0, 1}) {
      const sum_window& window = guessed.sums[k].windows.at(part);
      for (int limb = 0; limb < window.limbs; ++limb)
        lanes.push_back({holds::limb, k, window.unit + (limb * sheaf_limb_bits), part});
    }
    if (guessed.sums[k].infinities) {
      greatest.push_back({.what = holds::infinity, .cell = k, .infinity = plus_infinity});
      greatest.push_back({.what = holds::infinity, .cell = k, .infinity = minus_infinity});
    }
  }
  sums = lanes.size();
  lanes.insert(lanes.end(), greatest.begin(), greatest.end());
}

void table_layout::plan_keys(const plan& of, const guesses& guessed,
                             const std::vector<bool>& nullable) {
  places = 1;
  key_words = 0;
  keys.reserve(of.keys.size());
  for (std::size_t k = 0; k < of.keys.size(); ++k) {
    key_plan& key = keys.emplace_back(key_plan{of.keys[k], nullable[of.keys[k]], guessed.keys[k]});
    key.radix = key.range.span > 0 ? key.range.span + (key.nullable ? 1 : 0) : most_places + 1;
    key.stride = std::exchange(places, std::min(places * key.radix, most_places + 1));
    const data_type& type = of.type_of_carried(key.place);
    key.words = broad && type.held() == held_as::whole && !type.is_narrow() ? 2 : 1;
    key.first_word = std::exchange(key_words, key_words + key.words);
    has_null_word = has_null_word || key.nullable;
  }
  key_words += has_null_word ? 1 : 0;
}

void table_layout::choose_strategy(const guesses& guessed, const workspace_limits& limits,
                                   grouping wanted) {
  const std::size_t room = std::min(limits.memory_bytes / 4, limits.buffer_bytes);
  const bool fits_global = places <= most_places && 8 * places * (lanes.size() + sums) <= room;
  const bool fits_shared = fits_global && 8 * places * lanes.size() <= limits.shared_bytes;
  // Each place is cleared and read back, whether a group has it or not.
  const bool dense = places <= (16 * static_cast<std::uint64_t>(guessed.groups)) + 1024;

  direct = keys.empty() || (fits_global && (wanted == grouping::shared_direct ||
                                            wanted == grouping::global_direct ||
                                            (wanted == grouping::automatic && dense)));
  if (direct) key_words = 1;
  if (wanted == grouping::global_direct || wanted == grouping::global_hashed) return;
  const std::size_t cacheable = limits.shared_bytes / (8 * (key_words + lanes.size()));
  // Frequent keys keep the estimate low. Their rows, and those that come in runs, would queue for
  // one address of the global table.
  const bool repeats = wanted == grouping::shared_hashed || guessed.runs ||
                       std::cmp_less_equal(guessed.groups, cacheable);
  cached = !(direct && fits_shared) && repeats && cacheable >= least_cached;
  // So time has no step where a table outgrows shared memory.
  partial = direct && !fits_shared && !cached && places <= 4 * cacheable;
  shared = cached || partial || (direct && fits_shared);
}

std::string table_layout::strategy() const {
  if (keys.empty()) return "no_keys";
  if (shared) return cached ? "shared_hashed" : "shared_direct";
  return direct ? "global_direct" : "global_hashed";
}

std::string table_layout::constants(bool merges) const {
  std::string text;
  const auto define = [&text](std::string_view name, std::size_t value) {
    text += fmt::format("#define SHEAF_{} {}\n", name, value);
  };
  define("KEY_WORDS", key_words);
  define("LANES", lanes.size());
  define("SUMS", sums);
  const std::initializer_list<std::pair<const char*, bool>> flags{{"DIRECT", direct},
                                                                  {"SHARED", shared},
                                                                  {"CACHED", cached},
                                                                  {"PARTIAL", partial},
                                                                  {"MERGES", merges}};
  for (const auto& [name, set] : flags) define(name, set ? 1 : 0);
  if (merges) return text;
  define("KEYLESS", keys.empty() ? 1 : 0);
  define("BROAD", broad ? 1 : 0);
  define("PAIRS", paired.size());
  return text;
}

block_shape table_layout::shape(const workspace_limits& limits, const jit::kernel& kernel,
                                std::size_t groups) const {
  block_shape made{{0, std::bit_floor(std::min(limits.group_size, kernel.most_group_size())), 8}};
  if (!shared) return made;
  const std::size_t key_bytes = cached ? 8 * key_words : 0;
  const std::size_t lane_bytes = 8 * lanes.size();
  made.entries =
      std::min(cached ? (4 * groups) + 64 : places, limits.shared_bytes / (key_bytes + lane_bytes));
  const auto bytes_for = [&](std::size_t replicas) {
    return made.entries * (key_bytes + (replicas * lane_bytes));
  };
  // 32 replicas put a warp's threads in different banks. More pay only if they spare all atomics.
  const std::size_t threads = made.grid.group_size;
  made.replicas = bytes_for(threads) <= limits.usual_shared_bytes
                      ? threads
                      : std::min<std::size_t>(threads, 32);
  while (made.replicas > 1 && bytes_for(made.replicas) > limits.usual_shared_bytes)
    made.replicas /= 2;
  made.grid.local_bytes = bytes_for(made.replicas);
  return made;
}

}  // namespace sheaf::detail
