#include "group_index.hpp"

#include <numeric>

#include "../plan/plan.hpp"

namespace sheaf::detail {
namespace {

std::int64_t null_bits(std::span<const vec* const> codes, int row) {
  std::uint64_t bits = 0;
  for (std::size_t k = 0; k < codes.size(); ++k)
    bits |= std::uint64_t{!codes[k]->is_valid(row)} << k;
  return static_cast<std::int64_t>(bits);
}

/// Calls `visit(vectors, first, count)` with room for each vector of groups.
template <class Visit>
void for_each_vector(std::size_t groups, std::size_t keys, isa set, const Visit& visit) {
  std::vector<vec> values;
  values.reserve(keys);
  std::vector<const vec*> pointers;
  pointers.reserve(keys);
  for (std::size_t k = 0; k < keys; ++k) pointers.push_back(&values.emplace_back(set));
  per_row<group_id> ids;
  for (std::size_t first = 0; first < groups; first += vector_rows) {
    const auto count = static_cast<int>(std::min<std::size_t>(vector_rows, groups - first));
    std::iota(ids.begin(), ids.begin() + count, first);
    visit(values, pointers, ids.data(), count);
  }
}

}  // namespace

group_index::group_index(std::span<const data_type> types, const table_context& context)
    : context_(context),
      ranges_(types.size()),
      codes_(context.account),
      size_(types.empty() ? 1 : 0) {
  coders_.reserve(types.size());
  for (const data_type& type : types) coders_.emplace_back(type, context.account, context.set);
}

void group_index::locate(std::span<const vec* const> values, int count, group_id* ids) {
  if (keys() == 0) {
    static_cast<void>(std::fill_n(ids, count, 0));
    return;
  }
  std::array<const vec*, plan::most_keys> room;
  for (std::size_t k = 0; k < keys(); ++k) room[k] = &coders_[k].encode(*values[k], count);
  const code_vectors codes(room.data(), keys());

  const bool outgrown = widen_ranges(codes, count);
  if (slots_ ? size_ >= next_try_ : outgrown || !map_) choose_index();
  codes_.cover((size_ + count) * (keys() + 1));
  if (map_) find_direct(map_->data(), codes, count, ids);
  if (slots_) find_hashed(*slots_, codes, count, ids);
}

bool group_index::widen_ranges(code_vectors codes, int count) {
  bool outgrown = false;
  for (std::size_t k = 0; k < keys(); ++k) {
    const vec& from = *codes[k];
    code_range& range = ranges_[k];
    range.nulls = range.nulls || from.valid != nullptr;
    if (from.low < range.low || from.high > range.high) {
      // A vector's bounds may be loose, and count the 0 of its nulls.
      from.compute([&range, &from, count, x = from.narrow()] {
        std::int64_t low = range.low;
        std::int64_t high = range.high;
        const auto take = [&](std::int64_t valid, std::int64_t code) {
          low = std::min(low, code | (~valid & INT64_MAX));
          high = std::max(high, code | (~valid & INT64_MIN));
        };
        if (const std::uint8_t* const valid = from.valid) {
          for (int j = 0; j < count; ++j) take(-std::int64_t{valid[j]}, x[j]);
        } else {
          for (int j = 0; j < count; ++j) take(-1, x[j]);
        }
        range.low = low;
        range.high = high;
      });
    }
    outgrown = outgrown || (range.nulls && range.places == range.span) ||
               (range.low <= range.high &&
                (range.low < range.base || range.high >= wide{range.base} + range.span));
  }
  return outgrown;
}

bool group_index::plan_map(int slack_divisor) {
  // A map costs 4 bytes a place, and a hash table up to 32 for each group.
  const wide most = std::min<wide>(
      std::max<wide>(std::clamp<wide>(wide{4} * context_.rows, 1 << 12, 1 << 22), wide{16} * size_),
      INT32_MAX);
  wide size = 1;
  for (code_range& range : ranges_) {
    const wide seen = std::max<wide>(wide{range.high} - range.low + 1, 0);
    // Room to spare on the side that grew makes the rebuilds of sorted keys geometric.
    const wide slack = slack_divisor > 0 ? seen / slack_divisor : 0;
    wide begin = seen > 0 ? range.low : 0;
    wide end = begin + seen;
    if (map_ && range.span > 0) {
      begin = begin < range.base ? std::max<wide>(begin - slack, INT64_MIN) : range.base;
      end = end > wide{range.base} + range.span ? end + slack : wide{range.base} + range.span;
    }
    const wide places = end - begin + (range.nulls ? 1 : 0);
    if (places > most || size * places > most) return false;
    size *= places;
    range.base = static_cast<std::int64_t>(begin);
    range.span = static_cast<std::int64_t>(end - begin);
    range.places = static_cast<std::int64_t>(places);
  }
  map_size_ = static_cast<std::size_t>(size);
  return true;
}

void group_index::choose_index() {
  next_try_ = std::max<std::size_t>(2 * size_, vector_rows);
  if (context_.strategy != grouping::hashed && plan_map(2)) {
    slots_.reset();
    rebuild_map();
    return;
  }
  map_.reset();
  if (slots_) return;

  struct known_keys {
    static bool equals(int, group_id) { return false; }
    static bool has_same_words(int, group_id) { return false; }
    static void prefetch(group_id) {}
    group_id add(int row) const { return first + row; }
    group_id first;
  };
  slots_.emplace(context_.account);
  per_row<std::uint32_t> hashes;
  per_row<group_id> ids;
  for (group_id first = 0; first < size_; first += vector_rows) {
    const auto count = static_cast<int>(std::min<std::size_t>(vector_rows, size_ - first));
    for (int j = 0; j < count; ++j) {
      const std::int64_t* const codes = codes_of(first + j);
      hashes[j] = finish_hash(
          std::accumulate(codes, codes + keys(),
                          static_cast<std::uint64_t>(codes[keys()]) * 0xA24BAED4963EE407U, mix));
    }
    slots_->find_or_add(hashes.data(), count, ids.data(), known_keys{first});
  }
}

void group_index::rebuild_map() {
  map_.reset();
  group_id* const map = map_.emplace(context_.account, map_size_).data();
  for (group_id id = 0; id < size_; ++id) {
    const std::int64_t* const codes = codes_of(id);
    std::int64_t place = 0;
    for (std::size_t k = 0; k < keys(); ++k) {
      const code_range& range = ranges_[k];
      place = (place * range.places) +
              (((codes[keys()] >> k) & 1) != 0 ? range.span : codes[k] - range.base);
    }
    map[place] = id + 1;
  }
}

group_id group_index::add(code_vectors codes, int row) {
  std::int64_t* const stored = &codes_[size_ * (keys() + 1)];
  for (std::size_t k = 0; k < codes.size(); ++k) stored[k] = codes[k]->narrow()[row];
  stored[codes.size()] = null_bits(codes, row);
  return static_cast<group_id>(size_++);
}

void group_index::find_direct(group_id* map, code_vectors codes, int count, group_id* ids) {
  per_row<std::uint32_t> places;

  std::uint32_t missing = 0;
  codes[0]->compute([&, count, ids, map] {
    std::fill_n(places.data(), count, 0);
    for (std::size_t k = 0; k < keys(); ++k) {
      const std::int64_t* const x = codes[k]->narrow();
      const auto base = static_cast<std::uint32_t>(ranges_[k].base);
      const auto span = static_cast<std::uint32_t>(ranges_[k].span);
      const auto radix = static_cast<std::uint32_t>(ranges_[k].places);
      const auto digit = [=](int j) { return static_cast<std::uint32_t>(x[j]) - base; };
      if (const std::uint8_t* const valid = codes[k]->valid) {
        for (int j = 0; j < count; ++j)
          places[j] = (places[j] * radix) + span + ((digit(j) - span) * valid[j]);
      } else {
        for (int j = 0; j < count; ++j) places[j] = (places[j] * radix) + digit(j);
      }
    }
    const int prefetched = size_ > cached_groups ? count : 0;
    for (int j = 0; j < prefetched; ++j) __builtin_prefetch(map + places[j]);
    std::uint32_t any = 0;
#pragma GCC unroll 4
    for (int j = 0; j < count; ++j) any |= ids[j] = map[places[j]] - 1;
    missing = any >> 31;
  });
  if (missing == 0) return;
  per_row<std::uint8_t> fresh;
  per_row<std::uint16_t> rows;
  for (int j = 0; j < count; ++j) fresh[j] = ids[j] >> 31;
  for (const int j : std::span(rows).first(list_flagged(fresh.data(), count, rows.data()))) {
    group_id& entry = map[places[j]];
    if (entry == 0) entry = add(codes, j) + 1;
    ids[j] = entry - 1;
  }
}

void group_index::find_hashed(hash_slots& slots, code_vectors codes, int count, group_id* ids) {
  per_row<std::int64_t> nulls;
  per_row<std::uint32_t> hashes;
  std::array<const std::int64_t*, plan::most_keys> columns;
  codes[0]->compute([&, count] {
    std::fill_n(nulls.data(), count, 0);
    for (std::size_t k = 0; k < keys(); ++k) {
      const std::uint8_t* const valid = codes[k]->valid;
      if (valid == nullptr) continue;
      for (int j = 0; j < count; ++j)
        nulls[j] |= static_cast<std::int64_t>(std::uint64_t{1U - valid[j]} << k);
    }
    per_row<std::uint64_t> mixed;
    for (int j = 0; j < count; ++j)
      mixed[j] = static_cast<std::uint64_t>(nulls[j]) * 0xA24BAED4963EE407U;
    for (std::size_t k = 0; k < keys(); ++k) {
      const std::int64_t* const x = columns[k] = codes[k]->narrow();
      for (int j = 0; j < count; ++j) mixed[j] = mix(mixed[j], x[j]);
    }
    for (int j = 0; j < count; ++j) hashes[j] = finish_hash(mixed[j]);
  });

  struct row_keys {
    bool equals(int row, group_id id) const {
      const std::int64_t* const known = stored + (id * (width + 1));
      std::int64_t differs = known[width] ^ nulls[row];
      for (std::size_t k = 0; k < width; ++k) differs |= known[k] ^ columns[k][row];
      return differs == 0;
    }
    bool has_same_words(int row, group_id id) const { return equals(row, id); }
    void prefetch(group_id id) const { __builtin_prefetch(stored + (id * (width + 1))); }
    group_id add(int row) const {
      std::int64_t* const fresh = stored + (*size * (width + 1));
      for (std::size_t k = 0; k < width; ++k) fresh[k] = columns[k][row];
      fresh[width] = nulls[row];
      return static_cast<group_id>((*size)++);
    }
    std::int64_t* stored;
    std::size_t width;
    const std::int64_t* const* columns;
    const std::int64_t* nulls;
    std::size_t* size;
  };
  slots.find_or_add(hashes.data(), count, ids,
                    row_keys{codes_.data(), keys(), columns.data(), nulls.data(), &size_});
}

void group_index::decode(std::size_t key, const group_id* ids, int count, vec& out) const {
  per_row<std::int64_t> codes;
  for (int j = 0; j < count; ++j) codes[j] = codes_of(ids[j])[key];
  out.valid = nullptr;
  if (ranges_[key].nulls) {
    std::uint8_t* const valid = out.write_validity();
    for (int j = 0; j < count; ++j) valid[j] = ((codes_of(ids[j])[keys()] >> key) & 1) ^ 1;
  }
  coders_[key].decode(codes.data(), count, out);
}

zeroed_array<group_id> group_index::absorb(const group_index& other, const group_id* first_key) {
  zeroed_array<group_id> numbers(context_.account, other.size());
  for_each_vector(other.size(), keys(), context_.set,
                  [&](auto& values, auto& pointers, const group_id* ids, int count) {
                    for (std::size_t k = 0; k < keys(); ++k) other.decode(k, ids, count, values[k]);
                    if (first_key != nullptr) {
                      std::int64_t* const renumbered = values[0].template write<std::int64_t>();
                      for (int j = 0; j < count; ++j) renumbered[j] = first_key[renumbered[j]];
                      values[0].measure(count);
                    }
                    locate(pointers, count, &numbers[ids[0]]);
                  });
  return numbers;
}

void group_index::write(wire_writer& out) const {
  if (keys() == 0) return;
  out.put(std::uint64_t{size_});
  for_each_vector(size_, keys(), context_.set,
                  [&](auto& values, auto&, const group_id* ids, int count) {
                    for (std::size_t k = 0; k < keys(); ++k) {
                      decode(k, ids, count, values[k]);
                      out.put_vector(coders_[k].type().held(), values[k], count);
                    }
                  });
}

void group_index::read(wire_reader& in) {
  if (keys() == 0) return;
  const std::size_t groups = in.get_count();
  for_each_vector(groups, keys(), context_.set,
                  [&](auto& values, auto& pointers, group_id* ids, int count) {
                    for (std::size_t k = 0; k < keys(); ++k)
                      in.get_vector(coders_[k].type(), values[k], count);
                    locate(pointers, count, ids);
                  });
  wire_reader::expect(size_ == groups);
}

}  // namespace sheaf::detail
