#include "column_view.hpp"

#include <cstring>

#include "reject.hpp"

namespace sheaf::detail {
namespace {

layout layout_of(std::string_view format) {
  if (format == "n") return layout::nothing;
  if (format == "b") return layout::bits;
  if (format == "u" || format == "z") return layout::offsets;
  if (format == "U" || format == "Z") return layout::large_offsets;
  if (format == "vu" || format == "vz") return layout::views;
  if (format == "bool") return layout::bool_bytes;
  if (format == "string") return layout::std_strings;
  return format == "string_view" ? layout::std_string_views : layout::fixed;
}

data_type readable_type(const std::string& name, std::string_view format) {
  const std::optional<data_type> type = data_type::from_format(format);
  if (!type)
    reject("column '{}' has the type {}, which isn't supported", name, unsupported_name(format));
  return *type;
}

/// Empty if it has none. Metadata is a count of pairs of texts, each after its length.
std::string_view extension_of(const ArrowSchema& schema) {
  const char* at = schema.metadata;
  const auto number = [&at] {
    std::int32_t value = 0;
    std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
    return std::max(value, 0);
  };
  const auto next_text = [&] {
    const std::size_t length = number();
    return std::string_view(std::exchange(at, at + length), length);
  };
  for (int pairs = at != nullptr ? number() : 0; pairs > 0; --pairs) {
    const bool names_it = next_text() == "ARROW:extension:name";
    if (const std::string_view value = next_text(); names_it) return value;
  }
  return {};
}

std::string_view arrow_format(const std::string& name, const ArrowSchema& schema) {
  if (schema.format == nullptr || layout_of(schema.format) > layout::views) {
    reject("column '{}' has no valid Arrow format", name);
  }
  // The stored values of an extension may mean something else, but JSON is text.
  if (const std::string_view kind = extension_of(schema); !kind.empty() && kind != "arrow.json")
    reject("column '{}' has the extension type {}, which isn't supported: cast it", name, kind);
  return schema.format;
}

}  // namespace

field::field(std::string column_name, std::string_view format)
    : name(std::move(column_name)), stored(readable_type(name, format)), form(layout_of(format)) {}

field::field(std::string column_name, const ArrowSchema& schema)
    : field(column_name, arrow_format(column_name, schema)) {
  if (schema.dictionary == nullptr) return;
  if (stored.is != kind::integer || schema.dictionary->dictionary != nullptr) {
    reject("column '{}' is a dictionary of dictionaries, or has indices that aren't integers",
           name);
  }
  dictionary = std::make_shared<field>(name, arrow_format(name, *schema.dictionary));
}

void column_view::malformed(std::string_view what) const {
  reject("column '{}' is malformed: {}", field_->name, what);
}

column_view::column_view(const field& of, const ArrowArray& array, std::int64_t skipped,
                         std::int64_t rows, int gpu)
    : field_(&of), gpu_(gpu) {
  attach(array, skipped, rows);
  if (!of.dictionary || rows == 0) return;
  if (array.dictionary == nullptr) malformed("its dictionary is missing");
  auto values = std::make_shared<column_view>(*this);
  values->field_ = of.dictionary.get();
  values->attach(*array.dictionary, 0, array.dictionary->length);
  dictionary_ = std::move(values);
}

void column_view::attach(const ArrowArray& array, std::int64_t skipped, std::int64_t rows) {
  const field& of = *field_;
  length_ = rows;
  stride_ = of.stored.bytes;
  validity_ = nullptr;
  constexpr std::int64_t most_rows = std::int64_t{1} << 56;
  if (array.offset < 0 || array.offset > most_rows || rows < 0 || array.length > most_rows ||
      array.length < skipped + rows) {
    malformed(fmt::format("it has offset {} and length {}, but {} rows are needed", array.offset,
                          array.length, skipped + rows));
  }
  offset_ = array.offset + skipped;
  if (of.form == layout::nothing || rows == 0) return;

  const bool strings = of.stored.held() == held_as::text;
  const std::int64_t needed = strings ? 3 : 2;
  if (array.buffers == nullptr || array.n_buffers < needed ||
      (array.n_buffers > needed && of.form != layout::views)) {
    malformed(fmt::format("it has {} buffers", array.n_buffers));
  }
  if (array.null_count != 0) validity_ = static_cast<const std::uint8_t*>(array.buffers[0]);
  values_ = static_cast<const std::byte*>(array.buffers[1]);
  heaps_ = {array.buffers + 2, static_cast<std::size_t>(array.n_buffers - 2)};
  if (values_ == nullptr || (array.null_count > 0 && validity_ == nullptr) ||
      (heaps_.size() > 1 && heaps_.back() == nullptr)) {
    malformed("a buffer is missing");
  }
}

column_view::column_view(const field& of, const column& plain)
    : field_(&of),
      length_(plain.length),
      validity_(plain.validity),
      values_(static_cast<const std::byte*>(plain.data)),
      stride_(plain.stride),
      gpu_(plain.gpu.value_or(on_host)) {
  if (plain.gpu && (gpu_ < 0 || of.type().held() == held_as::text))
    malformed("it is on a GPU of a negative number, or holds strings there");
  if (of.form >= layout::offsets && of.form <= layout::views)
    malformed("its format has no fixed width");
  if (length_ < 0 || (length_ > 0 && values_ == nullptr && of.form != layout::nothing)) {
    malformed("it has no data, or a negative length");
  }
}

}  // namespace sheaf::detail
