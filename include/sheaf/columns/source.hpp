// What a query reads: an Arrow stream, or columns in memory. Nothing is copied.
#pragma once

#include <sheaf/columns/arrow_abi.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <exception>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

struct ArrowDeviceArray;
struct ArrowDeviceArrayStream;

namespace sheaf {
namespace detail {

class batch_reader;

/// Arrow's format, or one of Sheaf's own for arrays of bool, std::string_view and std::string.
template <class T>
constexpr std::string_view format_of() {
  if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (std::integral<T>) {
    const std::string_view formats = std::is_signed_v<T> ? "csil" : "CSIL";
    return formats.substr(std::countr_zero(sizeof(T)), 1);
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return sizeof(T) == 4 ? "f" : "g";
  } else {
    static_assert(std::same_as<T, std::string_view> || std::same_as<T, std::string>,
                  "sheaf: a column holds bools, integers, floats, doubles or strings.");
    return std::same_as<T, std::string> ? "string" : "string_view";
  }
}

}  // namespace detail

/// A named array, which must outlive the call that reads it.
struct column {
  column() = default;

  template <std::ranges::contiguous_range Values>
  column(std::string column_name, const Values& values)
      : name(std::move(column_name)),
        format(detail::format_of<std::ranges::range_value_t<Values>>()),
        length(std::ranges::ssize(values)),
        data(std::ranges::data(values)),
        stride(sizeof(std::ranges::range_value_t<Values>)) {}

  std::string name;
  /// Any Arrow format of fixed width will do.
  std::string format;
  std::int64_t length = 0;
  const void* data = nullptr;
  /// The bytes from one value to the next.
  std::ptrdiff_t stride = 0;
  /// If not null, a bit for each row, lowest first, which is 0 for a null.
  const std::uint8_t* validity = nullptr;
  /// The CUDA device whose memory holds the values and the validity. They are read after the work
  /// on its default stream, and on that of a default `sheaf::cuda`.
  std::optional<int> gpu{};
};

/// Rows that can be read once. What is wrong with them is thrown by the call that reads them, which
/// may have other ranks to tell.
class source {
 public:
  /// Takes over a stream of record batches, and releases it.
  source(ArrowArrayStream* stream);
  /// The same for one record batch.
  source(ArrowSchema* schema, ArrowArray* batch);
  /// The same two for Arrow's device interface, with data on the CPU or on a CUDA device. They are
  /// templates only so that a null pointer still picks the plain ones.
  template <std::same_as<ArrowDeviceArrayStream> Stream>
  source(Stream* stream) : source(of_device_stream(stream)) {}
  template <std::same_as<ArrowDeviceArray> Batch>
  source(ArrowSchema* schema, Batch* batch) : source(of_device_batch(schema, batch)) {}
  source(std::initializer_list<column> columns) : source(std::vector<column>(columns)) {}
  source(std::vector<column> columns);
  /// Several batches, which must have the same columns.
  explicit source(std::vector<std::vector<column>> batches);
  source(source&&) noexcept;
  source& operator=(source&&) noexcept;
  ~source();

  detail::batch_reader& reader() const;

 private:
  source();
  template <class Reader, class... Arguments>
  void open(Arguments... arguments);
  static source of_device_stream(ArrowDeviceArrayStream* stream);
  static source of_device_batch(ArrowSchema* schema, ArrowDeviceArray* batch);

  std::unique_ptr<detail::batch_reader> reader_;
  std::exception_ptr failure_;
};

}  // namespace sheaf
