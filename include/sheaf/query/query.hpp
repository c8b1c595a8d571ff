// Grouped aggregates. Each result is the true value, rounded once, so it has the same bits for any
// order of rows, any batches and any threads.
#pragma once

#include <sheaf/columns/source.hpp>
#include <sheaf/columns/table.hpp>
#include <sheaf/cpu/cpu.hpp>
#include <sheaf/query/expr.hpp>

#include <functional>
#include <span>
#include <stdexcept>

namespace sheaf {

struct named_expr {
  /// The column of that name.
  named_expr(const char* column_name) : name(column_name), value(col(column_name)) {}
  named_expr(const std::string& column_name) : name(column_name), value(col(column_name)) {}
  named_expr(std::string result_name, expr of)
      : name(std::move(result_name)), value(std::move(of)) {}

  std::string name;
  expr value;
};

struct query {
  std::vector<named_expr> aggregates{};
  std::vector<named_expr> by{};
  std::optional<expr> where{};
  /// Whether the result is in the order of its keys, with NaN and then null last.
  bool sort = true;

  /// The names of the columns that it reads.
  std::vector<std::string> columns() const;
};

/// How groups are found. It decides speed, never a result. The last four name a device's tables,
/// and are followed wherever the keys fit one. The CPU tells only hashed from the others.
enum class grouping : std::uint8_t {
  automatic,
  hashed,
  shared_direct,
  shared_hashed,
  global_direct,
  global_hashed
};

struct device_report;

struct run_options {
  /// The most bytes that groups and the result may take.
  std::int64_t memory_limit = INT64_MAX;
  /// Called on the calling thread, now and then, with the rows read so far. It may throw to stop.
  std::function<void(std::int64_t rows)> progress{};
  grouping strategy = grouping::automatic;
  /// If not null, a call on a device fills it.
  device_report* report = nullptr;
};

class memory_limit_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {
struct query_state;
}

/// A query's groups over some of its rows. It never changes, so copies are cheap.
class partial_result {
 public:
  explicit partial_result(std::shared_ptr<const detail::query_state> state)
      : state_(std::move(state)) {}

  table finish(const cpu& on = {}, const run_options& options = {}) const;

  std::int64_t groups() const;
  /// Equal for two partial results exactly if they can be merged.
  std::string identity() const;
  /// Deals the groups out by a hash of their keys, which is the same on every machine. The one
  /// group of a query without keys goes to the first piece.
  std::vector<partial_result> split(int pieces, const cpu& on = {}) const;

  /// For transport to the same version of Sheaf, not for storage.
  std::string to_bytes() const;
  /// Throws std::invalid_argument for bytes that are corrupt or of another version.
  static partial_result from_bytes(std::string_view bytes);

  const detail::query_state& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::query_state> state_;
};

/// Reads the rows once. Throws std::invalid_argument for a bad query or malformed input,
/// std::overflow_error, memory_limit_error, and std::runtime_error if the stream fails.
table aggregate(const cpu& on, source rows, const query& asked, const run_options& options = {});

partial_result partial(const cpu& on, source rows, const query& asked,
                       const run_options& options = {});
/// The parts must come from one query, over columns of the same types.
partial_result merge(std::span<const partial_result> parts, const run_options& options = {},
                     const cpu& on = {});

/// The plan, as text. It reads no rows.
std::string explain(const source& rows, const query& asked);

}  // namespace sheaf
