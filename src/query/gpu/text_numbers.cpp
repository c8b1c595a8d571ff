#include "text_numbers.hpp"

namespace sheaf::detail {

numbered_texts::numbered_texts(const plan& of, budget& account, isa set)
    : context_{account, set, grouping::automatic, map_places_for(1 << 16)},
      indexes_(of.carried.size()) {
  for (std::size_t place = 0; place < indexes_.size(); ++place) {
    const data_type& type = of.type_of_carried(static_cast<int>(place));
    if (type.held() == held_as::text)
      indexes_[place] = std::make_unique<group_index>(std::vector{type}, context_);
  }
}

std::size_t numbered_texts::largest() const {
  std::size_t most = 0;
  for (int place = 0; place < std::ssize(indexes_); ++place) most = std::max(most, size(place));
  return most;
}

void numbered_texts::texts_of(int place, group_ids numbers, const std::uint8_t* valid,
                              key_room& room, vec& out) const {
  indexes_[place]->values_of(numbers, room);
  std::copy_n(room.values[0].values<text>(), numbers.size(), out.write<text>());
  out.valid = valid;
  out.clear_nulls(held_as::text, count_of(numbers));
}

text_numberer::text_numberer(numbered_texts& all, int place)
    : all_(all),
      shared_(*all.indexes_[place]),
      own_(shared_.types(), all.context_),
      room_(1, all.context_.set),
      numbers_(all.context_.account) {}

void text_numberer::number(const vec& texts, int count, group_id* numbers) {
  const std::size_t known = own_.size();
  own_.locate(std::array{&texts}, count, numbers, room_);
  if (own_.size() > known) {
    per_row<group_id> room;
    const auto fresh = std::span(room).first(own_.size() - known);
    std::iota(fresh.begin(), fresh.end(), known);
    own_.values_of(fresh, room_);
    group_id* const to = numbers_.cover(own_.size()) + known;
    const std::scoped_lock lock(all_.mutex_);
    shared_.locate(room_.value_pointers, count_of(fresh), to, room_);
  }
  const group_id* const of_own = numbers_.data();
  for (int j = 0; j < count; ++j) numbers[j] = of_own[numbers[j]];
}

}  // namespace sheaf::detail
