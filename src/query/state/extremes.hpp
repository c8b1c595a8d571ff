#pragma once

#include <string>

#include "exact_sums.hpp"
#include "group_index.hpp"

namespace sheaf::detail {

/// The least or the greatest value of each group. For floats, NaN wins and -0 is less than +0.
class extremes {
 public:
  extremes(data_type type, bool greatest, const table_context& context);
  extremes(const extremes&) = delete;
  extremes& operator=(const extremes&) = delete;
  ~extremes();

  void add(const located_rows& rows, const vec& values);
  /// A group that has had no value may get any, or null.
  void get(const group_id* ids, int count, vec& out) const;
  const data_type& type() const { return type_; }

 private:
  void add_texts(const located_rows& rows, const vec& values);
  void add_broad(const located_rows& rows, const vec& values);
  void add_words(const located_rows& rows, const vec& values);

  data_type type_;
  bool greatest_;
  budget& account_;
  /// Scores, of which the highest wins, and 0 is the worst. A text's score says that it is there.
  zeroed_array<std::uint64_t> scores_;
  zeroed_array<unsigned_wide> broad_scores_;
  std::vector<std::string> texts_;
  std::size_t text_bytes_ = 0;
};

}  // namespace sheaf::detail
