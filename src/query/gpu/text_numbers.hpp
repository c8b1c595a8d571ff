// Gives each distinct text a number, which stands for it on a device.
#pragma once

#include <mutex>

#include "../keys/group_index.hpp"
#include "../plan/plan.hpp"

namespace sheaf::detail {

/// The texts of each of a plan's carried steps.
class numbered_texts {
 public:
  numbered_texts(const plan& of, budget& account, isa set);

  std::size_t size(int place) const { return indexes_[place] ? indexes_[place]->size() : 0; }
  std::size_t largest() const;
  /// No thread may be numbering. Rows that aren't `valid` become null.
  void texts_of(int place, group_ids numbers, const std::uint8_t* valid, key_room& room,
                vec& out) const;

 private:
  friend class text_numberer;

  table_context context_;
  std::vector<std::unique_ptr<group_index>> indexes_;
  std::mutex mutex_;
};

/// One thread's. It remembers the numbers that it has had, so that threads meet only over new
/// texts.
class text_numberer {
 public:
  text_numberer(numbered_texts& all, int place);

  /// A null gets some number too.
  void number(const vec& texts, int count, group_id* numbers);

 private:
  numbered_texts& all_;
  group_index& shared_;
  group_index own_;
  key_room room_;
  zeroed_array<group_id> numbers_;
};

}  // namespace sheaf::detail
