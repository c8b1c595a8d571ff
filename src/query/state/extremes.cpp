#include "extremes.hpp"

#include "../../arith/arith.hpp"

namespace sheaf::detail {

extremes::extremes(data_type type, bool greatest, lane_table& lanes, const table_context& context)
    : type_(std::move(type)),
      greatest_(greatest),
      lanes_(lanes),
      lane_(has_lane() ? lanes.add_lane(lane_table::keeps::greatest) : 0),
      context_(context),
      broad_scores_(context.account) {}

extremes::~extremes() { context_.account.give_back(text_bytes_); }

void extremes::values_of(const std::int64_t* scores, int count, held_as held, bool greatest,
                         vec& out) {
  const auto value = [greatest](std::int64_t one) { return sheaf_score(one, greatest); };
  if (held == held_as::real) {
    std::transform(scores, scores + count, out.write<double>(), [value](std::int64_t one) {
      return std::bit_cast<double>(sheaf_ordered(value(one)));
    });
  } else {
    std::transform(scores, scores + count, out.write<std::int64_t>(), value);
    out.measure(count);
  }
}

void extremes::score(const vec& values, int count, held_as held, bool greatest,
                     std::int64_t* scores) {
  values.compute([&values, count, scores, real = held == held_as::real, greatest] {
    if (real) {
      const double* const x = values.values<double>();
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) scores[j] = sheaf_real_score(x[j], greatest);
    } else {
      const std::int64_t* const x = values.narrow();
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) scores[j] = sheaf_score(x[j], greatest);
    }
    if (const std::uint8_t* const valid = values.valid) {
      SHEAF_INDEPENDENT
      for (int j = 0; j < count; ++j) scores[j] &= -std::int64_t{valid[j]};
    }
  });
}

void extremes::add_texts(const located_rows& rows, const vec& values) {
  const auto charge = [this](std::size_t bytes) {
    context_.account.take(bytes);
    text_bytes_ += bytes;
  };
  if (rows.groups > texts_.size()) charge((rows.groups - texts_.size()) * sizeof texts_[0]);
  texts_.resize(std::max(texts_.size(), rows.groups));
  for (int j = 0; j < rows.count; ++j) {
    const std::string_view rival = values.values<text>()[j].view();
    std::optional<std::string>& holder = texts_[rows.ids[j]];
    if (!values.is_valid(j) || (holder && (greatest_ ? rival <= *holder : rival >= *holder)))
      continue;
    const std::size_t room = holder ? holder->capacity() : text::most_inline;
    if (rival.size() > room) charge(rival.size() - room);
    holder = rival;
  }
}

void extremes::add_beside_lanes(const located_rows& rows, const vec& values) {
  if (type_.held() == held_as::text) {
    add_texts(rows, values);
    return;
  }
  unsigned_wide* const best = broad_scores_.cover(rows.groups);

  with_prefetch(
      rows.count, [&](int j) { return best + rows.ids[j]; },
      [&, mask = broad_flip()](int j) {
        unsigned_wide& cell = best[rows.ids[j]];
        if (values.is_valid(j)) cell = std::max(cell, values.whole_at(j) ^ mask);
      });
}

void extremes::add(const located_rows& rows, const vec& a, const vec* /*b*/, lane_inputs& inputs) {
  has_lane() ? score(a, rows.count, type_.held(), greatest_, inputs.write(lane_))
             : add_beside_lanes(rows, a);
}

void extremes::absorb(const located_rows& rows, const cell_column& other, group_ids from,
                      lane_inputs& inputs) {
  const auto& theirs = static_cast<const extremes&>(other);
  if (has_lane()) {
    theirs.get_scores(from, inputs.write(lane_));
    return;
  }
  vec values(context_.set);
  theirs.get(from, values);
  add_beside_lanes(rows, values);
}

void extremes::get(group_ids ids, vec& out) const {
  const int count = count_of(ids);
  out.valid = nullptr;
  if (has_lane()) {
    per_row<std::int64_t> scores;
    get_scores(ids, scores.data());
    values_of(scores.data(), count, type_.held(), greatest_, out);
  } else if (type_.held() == held_as::text) {
    std::uint8_t* const valid = out.write_validity();
    text* const to = out.write<text>();
    for (int j = 0; j < count; ++j) {
      std::optional<std::string_view> holder;
      if (ids[j] < texts_.size()) holder = texts_[ids[j]];
      valid[j] = holder ? 1 : 0;
      to[j] = holder ? text::of(*holder) : text{};
    }
  } else {
    std::uint8_t* const valid = out.write_validity();
    wide* const to = out.write<wide>();
    for (int j = 0; j < count; ++j) {
      const unsigned_wide best = broad_scores_.get(ids[j]);
      valid[j] = best != 0 ? 1 : 0;
      to[j] = best != 0 ? static_cast<wide>(best ^ broad_flip()) : 0;
    }
    out.try_narrowing(count);
  }
}

void extremes::write(wire_writer& out, std::size_t groups) const {
  if (has_lane()) {
    for (group_id id = 0; id < groups; ++id) out.put(lanes_.at(lane_, id));
    return;
  }
  vec values(context_.set);
  for_each_vector(groups, [&](group_ids ids) {
    get(ids, values);
    out.put_vector(type_.held(), values, count_of(ids));
  });
}

void extremes::read(wire_reader& in, std::size_t groups) {
  if (has_lane()) {
    for (group_id id = 0; id < groups; ++id) lanes_.at(lane_, id) = in.get<std::int64_t>();
    return;
  }
  vec values(context_.set);
  for_each_vector(groups, [&](group_ids ids) {
    in.get_vector(type_, values, count_of(ids));
    add_beside_lanes({ids.data(), count_of(ids), groups}, values);
  });
}

}  // namespace sheaf::detail
