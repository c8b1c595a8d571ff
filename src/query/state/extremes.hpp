#pragma once

#include <string>

#include "cells.hpp"

namespace sheaf::detail {

/// The least or the greatest value of each group. For floats, NaN wins and -0 is less than +0.
/// Numbers become scores, of which the highest wins, and 0 is the worst.
class extremes final : public cell_column {
 public:
  extremes(data_type type, bool greatest, lane_table& lanes, const table_context& context);
  extremes(const extremes&) = delete;
  extremes& operator=(const extremes&) = delete;
  ~extremes() override;

  void add(const located_rows& rows, const vec& a, const vec* b, lane_inputs& inputs) override;
  void absorb(const located_rows& rows, const cell_column& other, group_ids from,
              lane_inputs& inputs) override;
  void write(wire_writer& out, std::size_t groups) const override;
  void read(wire_reader& in, std::size_t groups) override;

  /// A group that has had no value may get any, or null.
  void get(group_ids ids, vec& out) const;

  /// These three are for doubles and narrow whole numbers.
  void get_scores(group_ids ids, std::int64_t* to) const { lanes_.get(lane_, ids, to); }
  static void score(const vec& values, int count, held_as held, bool greatest,
                    std::int64_t* scores);
  static void values_of(const std::int64_t* scores, int count, held_as held, bool greatest,
                        vec& out);

 private:
  bool has_lane() const { return type_.is_narrow() || type_.is == kind::real; }
  /// Turns a broad value into a score, and back.
  unsigned_wide broad_flip() const { return (unsigned_wide{1} << 127) - (greatest_ ? 0 : 1); }

  void add_beside_lanes(const located_rows& rows, const vec& values);
  void add_texts(const located_rows& rows, const vec& values);

  data_type type_;
  bool greatest_;
  lane_table& lanes_;
  int lane_;
  table_context context_;
  zeroed_array<unsigned_wide> broad_scores_;
  std::vector<std::optional<std::string>> texts_;
  std::size_t text_bytes_ = 0;
};

}  // namespace sheaf::detail
