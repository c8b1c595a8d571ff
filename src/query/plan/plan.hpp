// A query, checked against its columns' types and lowered: rows to vectors, vectors to cells, and
// cells to results.
#pragma once

#include <sheaf/query/query.hpp>

#include "program.hpp"

namespace sheaf::detail {

/// What each group keeps. Aggregates share cells, and all share the count of rows.
struct cell_plan {
  enum class keeps : std::uint8_t { nulls, sum, products, least, greatest, distinct };
  bool operator==(const cell_plan&) const = default;
  bool is_sum() const { return what == keeps::sum || what == keeps::products; }

  keeps what;
  /// Places among the carried steps.
  int a;
  int b = no_step;
};

struct aggregate_plan {
  enum class gives : std::uint8_t {
    count,
    sum,
    mean,
    extreme,
    distinct,
    covariance,
    deviation,
    correlation
  };

  gives what;
  data_type type;
  /// The cell that counts the input's nulls, unless it has none.
  int nulls = no_step;
  /// For a covariance, the sums of x, y and xy, and for a correlation also those of xx and yy.
  std::vector<int> cells{};
  std::int64_t ddof = 0;
  /// The decimal digits after the point, in a sum's or a product's whole numbers.
  int scale = 0;
  std::optional<expr> origin{};
};

struct filter_plan {
  program steps;
  int keep = no_step;
  /// It and those before it read the plan's first so many columns.
  int columns_so_far = 0;
};

struct plan {
  static constexpr std::size_t most_keys = 64;

  /// `type_of_column` is asked once for each column that is read, in order.
  plan(query question, const std::function<data_type(const std::string&)>& type_of_column);

  std::string describe() const;
  const data_type& type_of_carried(int place) const { return rows[carried[place]].type; }
  std::vector<data_type> key_types() const;
  /// Whether a cell's sum is of doubles, or of products with one.
  bool sums_reals(const cell_plan& cell) const {
    return type_of_carried(cell.a).is == kind::real ||
           (cell.b != no_step && type_of_carried(cell.b).is == kind::real);
  }
  /// What descriptions call the columns.
  std::vector<std::string> column_labels() const;
  /// Picks the keys from something for each carried step.
  template <class T>
  std::span<const T> keys_among(std::span<const T> all, std::array<T, most_keys>& room) const {
    for (std::size_t k = 0; k < keys.size(); ++k) room[k] = all[keys[k]];
    return std::span(room).first(keys.size());
  }

  query asked;
  std::vector<std::string> columns;
  std::vector<data_type> column_types;
  /// The parts of `where`. Each sees only the rows that those before it keep.
  std::vector<filter_plan> filters;
  /// Runs on the rows that are kept.
  program rows;
  /// The steps of `rows` that keys and cells take.
  std::vector<int> carried;
  /// Places among those.
  std::vector<int> keys;
  std::vector<cell_plan> cells;
  std::vector<aggregate_plan> aggregates;
  /// Runs on groups, and its inputs are the aggregates.
  program results;
  std::vector<int> outputs;
};

}  // namespace sheaf::detail
