#include "long_texts.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace sheaf::detail {

std::uint64_t hash_of_long(const text& value) {
  const std::string_view bytes = value.view();
  return XXH3_64bits(bytes.data(), bytes.size());
}

text long_texts::keep(std::string_view lent) {
  if (blocks_.empty() || lent.size() > blocks_.back().capacity() - used_) {
    const std::size_t usual = std::size_t{4096} << std::min<std::size_t>(blocks_.size(), 9);
    blocks_.emplace_back(known_.account(), std::max(lent.size(), usual));
    used_ = 0;
  }
  char* const place = blocks_.back().data() + used_;
  used_ += lent.copy(place, lent.size());
  return text::of({place, lent.size()});
}

void long_texts::number(const text* values, std::span<const row_number> rows,
                        std::int64_t* numbers) {
  struct keys {
    bool equals(int k, group_id id) const { return self->known_[id] == values[rows[k]]; }
    void compare(group_ids ids, std::uint8_t* differ) const {
      per_row<text> guesses;
      std::ranges::transform(ids, guesses.begin(),
                             [this](group_id id) { return self->known_[id]; });
      with_prefetch(
          count_of(ids), [&](int k) { return guesses[k].view().data(); },
          [&](int k) { differ[k] = guesses[k] == values[rows[k]] ? 0 : 1; });
    }
    void store(int k, group_id id) const { self->known_[id] = self->keep(values[rows[k]].view()); }

    long_texts* self;
    const text* values;
    const row_number* rows;
  };
  per_row<std::uint32_t> hashes;
  std::ranges::transform(rows, hashes.begin(), [=](int row) { return hash_of_long(values[row]); });
  known_.cover(size() + rows.size());
  per_row<group_id> ids;
  slots_.find_or_add(std::span(hashes).first(rows.size()), ids.data(),
                     keys{this, values, rows.data()});
  for (std::size_t k = 0; k < rows.size(); ++k) numbers[rows[k]] = ids[k];
}

}  // namespace sheaf::detail
