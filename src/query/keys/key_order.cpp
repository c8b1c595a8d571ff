// Packs all groups' keys by one layout, which makes them numbers in the keys' order, and sorts
// those.
#include "key_order.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "../buckets.hpp"

namespace sheaf::detail {
namespace {

/// How far two texts agree, if it is to their ends.
constexpr std::uint64_t ended = UINT64_MAX;

using parts_view = std::span<const group_index* const>;

/// Eight bytes of a text from `depth` on, in their order. Past its end they are 0.
std::uint64_t head_of(std::string_view bytes, std::size_t depth) {
  std::uint64_t word = 0;
  if (depth + sizeof word <= bytes.size()) {
    std::memcpy(&word, bytes.data() + depth, sizeof word);
  } else if (depth < bytes.size()) {
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, depth);
  }
  return __builtin_bswap64(word);
}

/// Calls `visit(tied)` for each run of several groups with one head.
template <class Visit>
// NOLINTNEXTLINE(misc-no-recursion): `visit` may sort them by their next word.
void for_each_tie(std::span<sorted_group> groups, const Visit& visit) {
  for (auto first = groups.begin(); first != groups.end();) {
    const auto differs = [head = first->head](const auto& one) { return one.head != head; };
    const std::span tied(first, std::find_if(first, groups.end(), differs));
    first += std::ssize(tied);
    if (tied.size() > 1) visit(tied);
  }
}

/// Sorts by heads, in passes over the highest bits that differ, until few enough are left.
// NOLINTNEXTLINE(misc-no-recursion): each call settles some of 64 bits.
void sort_by_heads(std::span<sorted_group> groups, sorted_group* spare) {
  const auto by_head = [](const sorted_group& a, const sorted_group& b) { return a.head < b.head; };
  constexpr std::size_t few = 24;
  if (groups.size() <= few) {
    boost::sort::pdqsort(groups.begin(), groups.end(), by_head);
    return;
  }
  std::uint64_t varying = 0;
  for (const sorted_group& one : groups) varying |= one.head ^ groups[0].head;
  if (varying == 0) return;
  constexpr int most_bits = 12;
  const auto top = static_cast<int>(std::bit_width(varying));
  const int bits = std::min({static_cast<int>(std::bit_width(groups.size())) + 1, most_bits, top});
  std::vector<std::size_t> starts((std::size_t{1} << bits) + 2);
  sort_into_buckets(std::span(starts), spare, [&](const auto& visit) {
    for (const sorted_group& one : groups)
      visit((one.head >> (top - bits)) & ((1U << bits) - 1), one);
  });
  const auto are_far = [](std::size_t begin, std::size_t end) { return end - begin > few; };
  if (std::ranges::adjacent_find(starts, are_far) == starts.end()) {
    // Each is near its place, so one pass of insertions finishes them all.
    for (std::size_t k = 0; k < groups.size(); ++k) {
      std::size_t at = k;
      for (; at > 0 && by_head(spare[k], groups[at - 1]); --at) groups[at] = groups[at - 1];
      groups[at] = spare[k];
    }
    return;
  }
  std::copy_n(spare, groups.size(), groups.begin());
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    const std::size_t size = starts[k + 1] - starts[k];
    if (size > 1) sort_by_heads(groups.subspan(starts[k], size), spare);
  }
}

/// Ranks the long texts of one key. Those that tie so far are sorted by their next eight bytes, so
/// a prefix that they share is not read at each comparison.
class text_ranker {
 public:
  text_ranker(const cpu& on, parts_view parts, std::size_t key, budget& account,
              const check_in& pause)
      : on_(on), parts_(parts), key_(key), pause_(pause), all_(account), spare_(account) {
    ranks.reserve(parts.size());
    std::size_t count = 0;
    for (std::uint32_t part = 0; part < parts.size(); ++part) {
      const std::size_t texts = parts[part]->texts_of(key).size();
      ranks.emplace_back(account, texts);
      all_.cover(count + texts);
      for (group_id id = 0; id < texts; ++id) all_[count++] = {0, part, id};
    }
    if (count == 0) return;
    spare_.cover(count);
    // All threads work on each large tie in turn, and then each takes small ones.
    const std::size_t large = std::max<std::size_t>(count / 4 / on.threads(), 4 * vector_rows);
    std::vector<tie> small;
    settle({{all_.data(), count}, 0}, true, [&](const tie& one) {
      if (one.texts.size() < large) small.push_back(one);
      return one.texts.size() >= large;
    });
    for_each_unit(on, small.size(),
                  [&](std::size_t k) { settle(small[k], false, [](const tie&) { return true; }); });
  }

  /// For each part, the rank of each of its texts.
  std::vector<zeroed_array<group_id>> ranks;

 private:
  /// Texts that agree in their first `depth` bytes, if those past their ends count as 0.
  struct tie {
    std::span<sorted_group> texts;
    std::size_t depth;
  };

  std::string_view bytes_of(const sorted_group& one) const {
    return parts_[one.part]->texts_of(key_)[one.id].view();
  }

  /// Gives each text the head `head(bytes)`.
  template <class Head>
  void set_heads(std::span<sorted_group> texts, bool shared, const Head& head) const {
    const auto some = [&](std::size_t first, std::size_t end) {
      for (sorted_group& one : texts.subspan(first, end - first)) one.head = head(bytes_of(one));
    };
    shared ? share_out(on_, std::ssize(texts), some) : some(0, texts.size());
  }

  /// Sorts a tie, and those within it that `goes_on` accepts.
  template <class GoesOn>
  void settle(const tie& first, bool shared, const GoesOn& goes_on) {
    for (std::vector pending{first}; !pending.empty();) {
      auto [texts, depth] = pending.back();
      pending.pop_back();
      if (texts.size() > vector_rows) pause_();
      // How far each agrees with the first.
      set_heads(texts, shared, [like = bytes_of(texts[0]), from = depth](std::string_view bytes) {
        std::size_t at = from;
        const std::size_t end = std::max(like.size(), bytes.size());
        while (at < end && head_of(bytes, at) == head_of(like, at)) at += 8;
        return at < end ? at : ended;
      });
      depth = std::ranges::min(texts, {}, &sorted_group::head).head;
      // Past all their ends, only the counts of their last zeros can differ.
      set_heads(texts, shared, [at = depth](std::string_view bytes) {
        return at == ended ? bytes.size() : head_of(bytes, at);
      });
      const auto rank = static_cast<group_id>(texts.data() - all_.data());
      sort_by_heads(texts, &spare_[rank]);
      for (std::size_t k = 0, tied = 0; k < texts.size(); ++k) {
        if (texts[k].head != texts[tied].head) tied = k;
        ranks[texts[k].part][texts[k].id] = rank + tied;
      }
      if (depth == ended) continue;
      for_each_tie(texts, [&, next = depth + 8](std::span<sorted_group> tied) {
        if (goes_on(tie{tied, next})) pending.push_back({tied, next});
      });
    }
  }

  const cpu& on_;
  parts_view parts_;
  std::size_t key_;
  const check_in& pause_;
  zeroed_array<sorted_group> all_;
  zeroed_array<sorted_group> spare_;
};

class sorter {
 public:
  sorter(const cpu& on, parts_view parts, budget& account, const check_in& pause)
      : on_(on), parts_(parts), account_(account), pause_(pause), keys_(parts[0]->keys()) {
    for (std::size_t key = 0; key < keys_; ++key)
      ranks_.push_back(text_ranker(on, parts, key, account, pause).ranks);
  }

  zeroed_array<sorted_group> sorted() {
    const key_layout layout(survey());
    width_ = layout.width();
    std::size_t total = 0;
    for (const group_index* part : parts_) {
      total += part->size();
      packed_.emplace_back(account_, part->size() * width_);
    }
    // One pass of a radix sort makes buckets that threads can sort apart, and in their caches.
    const int head_bits = std::min(layout.bits(), 64);
    const int bits = std::clamp(static_cast<int>(std::bit_width(total)) - 12, 1, 11);
    const int shift = std::max(head_bits - bits, 0);
    const std::size_t buckets = std::size_t{1} << bits;
    std::vector<std::vector<std::size_t>> places(parts_.size(), std::vector<std::size_t>(buckets));
    for_each_words([&](std::size_t part, group_ids ids, key_room& room) {
      std::uint64_t* const columns = room.packed(width_);
      layout.pack(room.words, count_of(ids), columns);
      for (std::size_t k = 0; k < width_; ++k)
        std::copy_n(columns + (k * vector_rows), ids.size(), &word(part, k, ids[0]));
      for (const std::uint64_t head : std::span(columns, ids.size())) ++places[part][head >> shift];
    });

    std::vector<std::size_t> starts(buckets + 1);
    for (std::size_t bucket = 0, next = 0; bucket < buckets; starts[++bucket] = next) {
      for (std::vector<std::size_t>& of_part : places) next += std::exchange(of_part[bucket], next);
    }
    zeroed_array<sorted_group> all(account_, total);
    for_each_unit(on_, parts_.size(), [&](std::uint32_t part) {
      std::size_t* const next = places[part].data();
      for (group_id id = 0; id < parts_[part]->size(); ++id) {
        const std::uint64_t head = packed_[part][id];
        all[next[head >> shift]++] = {head, part, id};
      }
      if (width_ == 1) packed_[part] = zeroed_array<std::uint64_t>(account_);
    });
    share_out(on_, static_cast<std::int64_t>(buckets), [&](std::size_t first, std::size_t last) {
      zeroed_array<sorted_group> spare(account_);
      for (std::size_t bucket = first; bucket < last; ++bucket) {
        pause_();
        const std::span groups(all.data() + starts[bucket], all.data() + starts[bucket + 1]);
        sort_from_word(0, groups, spare.cover(groups.size()));
      }
    });
    return all;
  }

 private:
  std::uint64_t& word(std::size_t part, std::size_t column, group_id id) const {
    return packed_[part][(column * parts_[part]->size()) + id];
  }

  /// Calls `visit(part, ids, room)` for all groups, with words that order as their keys do.
  template <class Visit>
  void for_each_words(const Visit& visit) const {
    for_each_unit(on_, parts_.size(), [&](std::size_t part) {
      const group_index& index = *parts_[part];
      key_room room(keys_, on_.instructions());
      for_each_vector(index.size(), [&](group_ids ids) {
        pause_();
        index.words_of(ids, room);
        for (std::size_t key = 0; key < keys_; ++key) {
          if (index.types()[key].held() != held_as::text) continue;
          room.words.put_in_order(key, count_of(ids), index.texts_of(key),
                                  ranks_[key][part].data());
        }
        visit(part, ids, room);
      });
    });
  }

  key_survey survey() const {
    std::vector seen(parts_.size(), key_survey(keys_ * key_words::words_per_key));
    for_each_words([&](std::size_t part, group_ids ids, key_room& room) {
      seen[part].add(room.words, count_of(ids));
    });
    for (const key_survey& one : seen) seen[0].add(one);
    return std::move(seen[0]);
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each word of a packed key.
  void sort_from_word(std::size_t column, std::span<sorted_group> groups,
                      sorted_group* spare) const {
    sort_by_heads(groups, spare);
    if (column + 1 == width_) return;
    for_each_tie(groups, [&](std::span<sorted_group> tied) {  // NOLINT(misc-no-recursion)
      for (sorted_group& one : tied) one.head = word(one.part, column + 1, one.id);
      sort_from_word(column + 1, tied, spare);
    });
  }

  const cpu& on_;
  parts_view parts_;
  budget& account_;
  const check_in& pause_;
  std::size_t keys_;
  /// By key and part.
  std::vector<std::vector<zeroed_array<group_id>>> ranks_;
  /// For each part, a column for each word.
  std::vector<zeroed_array<std::uint64_t>> packed_;
  std::size_t width_ = 0;
};

}  // namespace

zeroed_array<sorted_group> sort_groups(const cpu& on, parts_view parts, budget& account,
                                       const check_in& pause) {
  return sorter(on, parts, account, pause).sorted();
}

}  // namespace sheaf::detail
