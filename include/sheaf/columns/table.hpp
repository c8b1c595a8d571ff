#pragma once

#include <sheaf/columns/arrow_abi.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf {
namespace detail {
struct table_data;
}

/// A query's result. Copies and exported streams share its memory, which never changes.
class table {
 public:
  explicit table(std::shared_ptr<const detail::table_data> data) : data_(std::move(data)) {}

  std::int64_t rows() const;
  std::vector<std::string> names() const;
  /// The Arrow format of a column.
  std::string format(std::string_view name) const;

  /// A copy of a column. `T` is `double` for floats; `std::int64_t` for integers, bools and the
  /// ticks of times; or `std::string`, for the text of any type. Throws std::invalid_argument for a
  /// column that `T` can't hold.
  template <class T>
  std::vector<std::optional<T>> values(std::string_view name) const {
    static_assert(
        std::same_as<T, double> || std::same_as<T, std::int64_t> || std::same_as<T, std::string>,
        "sheaf: a table's values come as double, std::int64_t or std::string.");
    return copy_of<T>(name);
  }

  /// The caller must release the stream.
  void export_to(ArrowArrayStream* stream) const;

  /// Aligned columns, with at most this many rows.
  std::string to_string(std::int64_t most_rows = 20) const;

 private:
  template <class T>
  std::vector<std::optional<T>> copy_of(std::string_view name) const;

  std::shared_ptr<const detail::table_data> data_;
};

}  // namespace sheaf
