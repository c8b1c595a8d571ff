#include "table_reader.hpp"

#include "../state/extremes.hpp"

namespace sheaf::detail {
namespace {

using holds = lane_plan::holds;

/// Few enough for the cache, and enough that a copy's latency doesn't show.
constexpr std::size_t slice_words = 1 << 20;

/// Up to a vector of a table's entries, from `first` on.
struct entry_slice {
  const std::uint64_t* words;
  std::size_t width;
  /// Null if there are none.
  const std::uint64_t* carries;
  std::size_t first;
  int count;
};

}  // namespace

class table_reader::worker {
 public:
  worker(const plan& of, std::unique_ptr<group_table> own, isa set)
      : table(std::move(own)),
        of_(of),
        set_(set),
        room_(*table),
        keys_(of.keys.size(), set),
        texts_(1, set) {}

  void take_groups(const entry_slice& from, const table_layout& layout,
                   const numbered_texts& texts) {
    const std::size_t first_lane = from.width - layout.lanes.size();
    if (!pick(from, [=](const std::uint64_t* entry) { return entry[first_lane] != 0; })) return;
    read_keys(layout, texts, [&](int j, int word) {
      return layout.direct ? from.first + picked_[j] : word_of(from, j, word) ^ sheaf_key_mark();
    });
    while (values_.size() < layout.lanes.size()) values_.emplace_back(set_);
    std::vector<folded_cell> folded;
    folded.reserve(layout.lanes.size());
    for (std::size_t k = 0; k < layout.lanes.size(); ++k) {
      const lane_plan& lane = layout.lanes[k];
      read_lane(from, layout, k, values_[k]);
      if (k > 0)
        folded.push_back({lane.cell, &values_[k], lane.exponent, lane.infinity, lane.part});
    }
    table->add_folded(keys_.value_pointers, count_, values_[0].narrow(), folded, room_);
  }

  void take_pairs(const entry_slice& from, const table_layout& layout,
                  const numbered_texts& texts) {
    const int tag = layout.key_words;
    const auto unmarked = [&](int j, int word) {
      return word_of(from, j, word) ^ sheaf_key_mark();
    };
    vec values(set_);
    for (std::size_t k = 0; k < layout.paired.size(); ++k) {
      if (!pick(from,
                [=](const std::uint64_t* entry) { return entry[tag] == (k ^ sheaf_key_mark()); }))
        continue;
      read_keys(layout, texts, unmarked);
      for (int j = 0; j < count_; ++j)
        words_[j] = joined(unmarked(j, tag + 1), unmarked(j, tag + 2));
      const folded_cell folded{layout.paired[k], &values};
      values.valid = nullptr;
      decode(of_.cells[folded.cell].a, texts, values);
      table->add_folded(keys_.value_pointers, count_, zero_rows.data(), std::span(&folded, 1),
                        room_);
    }
  }

  std::unique_ptr<group_table> table;

 private:
  static wide joined(std::uint64_t low, std::uint64_t high) {
    return static_cast<wide>((unsigned_wide{high} << 64) | low);
  }
  std::uint64_t word_of(const entry_slice& from, int j, std::size_t word) const {
    return from.words[(picked_[j] * from.width) + word];
  }

  template <class Wanted>
  bool pick(const entry_slice& from, const Wanted& wanted) {
    count_ = 0;
    for (int j = 0; j < from.count; ++j) {
      picked_[count_] = j;
      count_ += wanted(from.words + (j * from.width)) ? 1 : 0;
    }
    return count_ > 0;
  }

  /// Makes values of `words_`, which are 0 where `out` is null.
  void decode(int place, const numbered_texts& texts, vec& out) {
    const held_as held = of_.type_of_carried(place).held();
    const auto words = std::span(words_).first(count_);
    if (held == held_as::text) {
      per_row<group_id> numbers;
      std::ranges::transform(words, numbers.begin(),
                             [](wide x) { return static_cast<group_id>(x); });
      texts.texts_of(place, std::span(numbers).first(count_), out.valid, texts_, out);
    } else if (held == held_as::real) {
      std::ranges::transform(words, out.write<double>(), [](wide x) {
        return std::bit_cast<double>(sheaf_ordered(static_cast<std::int64_t>(x)));
      });
    } else {
      std::ranges::copy(words, out.write<wide>());
      out.try_narrowing(count_);
    }
  }

  /// `word(j, k)` is word k of a picked entry's key.
  template <class Word>
  void read_keys(const table_layout& layout, const numbered_texts& texts, const Word& word) {
    for (std::size_t k = 0; k < layout.keys.size(); ++k) {
      const key_plan& key = layout.keys[k];
      vec& out = keys_.values[k];
      std::uint8_t* const valid = out.write_validity();
      for (int j = 0; j < count_ && layout.direct; ++j) {
        const std::uint32_t digit = static_cast<std::uint32_t>(word(j, 0)) /
                                    static_cast<std::uint32_t>(key.stride) %
                                    static_cast<std::uint32_t>(key.radix);
        valid[j] = digit != key.range.span ? 1 : 0;
        words_[j] = static_cast<std::int64_t>(key.range.least + digit) * valid[j];
      }
      for (int j = 0; j < count_ && !layout.direct; ++j) {
        valid[j] = key.nullable ? 1 - ((word(j, layout.key_words - 1) >> k) & 1) : 1;
        const std::uint64_t low = word(j, key.first_word);
        words_[j] = key.words > 1 ? joined(low, word(j, key.first_word + 1))
                                  : static_cast<std::int64_t>(low);
      }
      if (std::memchr(valid, 0, count_) == nullptr) out.valid = nullptr;
      decode(key.place, texts, out);
    }
  }

  void read_lane(const entry_slice& from, const table_layout& layout, std::size_t lane, vec& out) {
    const lane_plan& planned = layout.lanes[lane];
    per_row<std::int64_t> scores;
    std::int64_t* const to =
        planned.what == holds::score ? scores.data() : out.write<std::int64_t>();
    const std::size_t word = from.width - layout.lanes.size() + lane;
    for (int j = 0; j < count_; ++j) to[j] = static_cast<std::int64_t>(word_of(from, j, word));
    out.valid = nullptr;
    if (planned.what == holds::score) {
      const cell_plan& cell = of_.cells[planned.cell];
      const held_as held = of_.type_of_carried(cell.a).held();
      extremes::values_of(to, count_, held, cell.what == cell_plan::keeps::greatest, out);
      if (planned.is_unsigned) {
        const std::int64_t* const less = out.narrow();
        std::transform(less, less + count_, out.write<wide>(),
                       [](wide x) { return x - INT64_MIN; });
        return;
      }
      std::transform(to, to + count_, out.write_validity(),
                     [](std::int64_t score) { return score != 0; });
      out.clear_nulls(held, count_);
    } else if (planned.what == holds::limb && from.carries != nullptr) {
      wide* const broad = out.write<wide>();
      for (int j = 0; j < count_; ++j)
        broad[j] = joined(0, from.carries[(picked_[j] * layout.sums) + lane]) + to[j];
    } else {
      out.measure(count_);
    }
  }

  const plan& of_;
  isa set_;
  table_room room_;
  key_room keys_;
  key_room texts_;
  std::vector<vec> values_;
  per_row<row_number> picked_{};
  int count_ = 0;
  per_row<wide> words_{};
};

table_reader::table_reader(const cpu& on, query_state& state, const check_in& pause)
    : on_(on), state_(state), pause_(pause), workers_(on) {}

table_reader::~table_reader() = default;

template <class Take>
void table_reader::read(const device_table& from, bool with_carries, const Take& take) {
  ++tables_read_;
  const std::size_t most =
      std::min(from.entries, std::max<std::size_t>(slice_words / from.words, 1));
  const zeroed_array<std::uint64_t> words(state_.account, most * from.words);
  const zeroed_array<std::uint64_t> carries(state_.account, with_carries ? most * from.carries : 0);
  const auto make = [&] {
    return std::make_unique<worker>(
        *state_.planned,
        state_.make_table(on_.instructions(),
                          map_places_for(static_cast<std::int64_t>(from.entries))),
        on_.instructions());
  };
  for (std::size_t first = 0; first < from.entries; first += most) {
    pause_();
    const std::size_t count = std::min(most, from.entries - first);
    from.read(first, {words.data(), count * from.words});
    if (with_carries) from.read_carries(first, {carries.data(), count * from.carries});
    share_out(on_, static_cast<std::int64_t>((count + vector_rows - 1) / vector_rows),
              [&](std::size_t begin, std::size_t end) {
                workers_.use(make, [&](worker& own) {
                  for (std::size_t at = begin * vector_rows; at < end * vector_rows;
                       at += vector_rows) {
                    take(own, {&words[at * from.words], from.words,
                               with_carries ? &carries[at * from.carries] : nullptr, first + at,
                               static_cast<int>(std::min<std::size_t>(vector_rows, count - at))});
                  }
                });
              });
  }
}

void table_reader::read_groups(const device_table& from, const table_layout& layout,
                               const numbered_texts& texts) {
  read(from, from.has_carries(),
       [&](worker& own, const entry_slice& slice) { own.take_groups(slice, layout, texts); });
}

void table_reader::read_pairs(const device_table& from, const table_layout& layout,
                              const numbered_texts& texts) {
  read(from, false,
       [&](worker& own, const entry_slice& slice) { own.take_pairs(slice, layout, texts); });
}

std::size_t table_reader::groups() const {
  std::size_t count = 0;
  for (const worker* one : workers_.made()) count += one->table->size();
  return count;
}

void table_reader::finish() {
  std::vector<std::unique_ptr<group_table>> all = std::exchange(state_.tables, {});
  const bool overlap = !all.empty() || tables_read_ > 1;
  const std::vector<worker*> made = workers_.made();
  for_each_unit(on_, made.size(), [&](std::size_t k) { made[k]->table->seal(); });
  for (worker* one : made) all.push_back(std::move(one->table));
  if (all.empty()) all.emplace_back(state_.make_table(on_.instructions(), 0))->seal();
  if (all.size() == 1 || (!overlap && all.size() <= most_partitions)) {
    state_.tables = std::move(all);
    return;
  }
  std::vector<const group_table*> tables(all.size());
  std::ranges::transform(all, tables.begin(), [](const auto& one) { return one.get(); });
  merge_tables(on_, tables, state_, pause_);
}

}  // namespace sheaf::detail
