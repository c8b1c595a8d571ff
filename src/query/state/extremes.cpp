#include "extremes.hpp"

#include <sheaf/reduce/scalar.hpp>

namespace sheaf::detail {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Turns a double's bits into an integer of the same order, and back.
std::int64_t ordered(std::int64_t bits) { return bits ^ ((bits >> 63) & INT64_MAX); }

}  // namespace

extremes::extremes(data_type type, bool greatest, const table_context& context)
    : type_(std::move(type)),
      greatest_(greatest),
      account_(context.account),
      scores_(account_),
      broad_scores_(account_) {}

extremes::~extremes() { account_.give_back(text_bytes_); }

void extremes::add_texts(const located_rows& rows, const vec& values) {
  const auto charge = [this](std::size_t bytes) {
    account_.take(bytes);
    text_bytes_ += bytes;
  };
  if (rows.groups > texts_.size()) charge((rows.groups - texts_.size()) * sizeof(std::string));
  texts_.resize(std::max(texts_.size(), rows.groups));
  std::uint64_t* const there = scores_.cover(rows.groups);
  for (int j = 0; j < rows.count; ++j) {
    const std::string_view rival = values.values<text>()[j].view();
    std::string& holder = texts_[rows.ids[j]];
    if (!values.is_valid(j) ||
        (there[rows.ids[j]] != 0 && (greatest_ ? rival <= holder : rival >= holder)))
      continue;
    if (rival.size() > holder.capacity()) charge(rival.size() - holder.capacity());
    holder = rival;
    there[rows.ids[j]] = 1;
  }
}

void extremes::add(const located_rows& rows, const vec& values) {
  if (type_.held() == held_as::text) {
    add_texts(rows, values);
  } else if (type_.held() == held_as::whole && !type_.is_narrow()) {
    add_broad(rows, values);
  } else {
    add_words(rows, values);
  }
}

void extremes::add_broad(const located_rows& rows, const vec& values) {
  const unsigned_wide flip = (unsigned_wide{sign_bit} << 64) - (greatest_ ? 0 : 1);
  rows.update(broad_scores_.cover(rows.groups), [&](unsigned_wide& best, int j) {
    if (values.is_valid(j)) best = std::max(best, values.whole_at(j) ^ flip);
  });
}

void extremes::add_words(const located_rows& rows, const vec& values) {
  const int count = rows.count;
  per_row<std::uint64_t> scores;
  std::uint64_t* const best = scores_.cover(rows.groups);
  values.compute([&, count, best, flip = sign_bit - (greatest_ ? 0 : 1)] {
    if (type_.is == kind::real) {
      const double* const x = values.values<double>();
      for (int j = 0; j < count; ++j) {
        scores[j] =
            (ordered(std::bit_cast<std::int64_t>(x[j])) ^ flip) | -std::uint64_t{is_nan(x[j])};
      }
    } else {
      const std::int64_t* const x = values.narrow();
      for (int j = 0; j < count; ++j) scores[j] = x[j] ^ flip;
    }
    if (const std::uint8_t* const valid = values.valid) {
      for (int j = 0; j < count; ++j) scores[j] &= -std::uint64_t{valid[j]};
    }
    if (rows.groups == 1) {
      std::uint64_t highest = best[0];
      for (int j = 0; j < count; ++j) highest = greater(highest, scores[j]);
      best[0] = highest;
    } else {
      rows.update(best, [&](std::uint64_t& cell, int j) { cell = greater(cell, scores[j]); });
    }
  });
}

void extremes::get(const group_id* ids, int count, vec& out) const {
  const std::uint64_t flip = sign_bit - (greatest_ ? 0 : 1);
  std::uint8_t* const valid = out.write_validity();
  const auto each = [&]<class T>(T* to, const auto& scores, const auto& value) {
    for (int j = 0; j < count; ++j) {
      const auto score = scores.get(ids[j]);
      // The worst score of a narrow integer is a value too.
      valid[j] = score != 0 || (type_.is_narrow() && type_.bytes == 8) ? 1 : 0;
      to[j] = valid[j] != 0 ? value(ids[j], score) : T{};
    }
  };
  if (type_.held() == held_as::text) {
    each(out.write<text>(), scores_, [this](group_id id, auto) { return text::of(texts_[id]); });
  } else if (type_.held() == held_as::real) {
    each(out.write<double>(), scores_, [flip](group_id, std::uint64_t score) {
      return std::bit_cast<double>(ordered(static_cast<std::int64_t>(score ^ flip)));
    });
  } else if (type_.is_narrow()) {
    each(out.write<std::int64_t>(), scores_,
         [flip](group_id, std::uint64_t score) { return static_cast<std::int64_t>(score ^ flip); });
    out.measure(count);
  } else {
    each(out.write<wide>(), broad_scores_, [this](group_id, unsigned_wide score) {
      return static_cast<wide>(score ^ ((unsigned_wide{sign_bit} << 64) - (greatest_ ? 0 : 1)));
    });
    out.try_narrowing(count);
  }
}

}  // namespace sheaf::detail
