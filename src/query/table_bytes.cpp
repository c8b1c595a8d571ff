#include "table_bytes.hpp"

#include "../columns/batch_reader.hpp"
#include "../columns/pages.hpp"
#include "../columns/table_data.hpp"
#include "wire.hpp"

namespace sheaf::detail {
namespace {

/// Users store pickles, so each later release must read this form too.
constexpr std::string_view form = "sheaf result 1";

template <class Visit>
void for_each_stretch(std::int64_t rows, const Visit& visit) {
  for (std::int64_t first = 0; first < rows; first += vector_rows)
    visit(row_set{first, static_cast<int>(std::min<std::int64_t>(vector_rows, rows - first))});
}

}  // namespace

std::string table_to_bytes(const table& result) {
  ArrowArrayStream stream{};
  result.export_to(&stream);
  const source rows(&stream);
  wire_writer out;
  out.put_bytes(form);
  out.put(std::uint64_t{result.names().size()});
  std::vector<wanted_column> columns;
  for (const std::string& name : result.names()) {
    out.put_text(name);
    out.put_text(columns.emplace_back(rows.reader().find(name)).described.type().format);
  }
  vec values(isa::baseline);
  while (const std::optional<batch> chunk = rows.reader().next(columns)) {
    out.put(chunk->rows);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      for_each_stretch(chunk->rows, [&](const row_set& some) {
        chunk->columns[k].load(some, values, values);
        out.put_vector(columns[k].described.type().held(), values, some.count);
      });
    }
  }
  return out.take_with_hash();
}

table table_from_bytes(std::string_view bytes) {
  if (!bytes.starts_with(form)) reject("the pickled result is corrupt, or of a later version");
  wire_reader in = wire_reader::between(form, bytes);
  const auto made = std::make_shared<table_data>();
  for (std::size_t columns = in.get_count(); columns > 0; --columns) {
    made->names.emplace_back(in.get_text());
    made->types.push_back(type_of(in.get_text()));
  }
  auto& memory = *made->memory.emplace_back(
      std::make_unique<std::pmr::monotonic_buffer_resource>(page_resource()));
  vec values(isa::baseline);
  while (!in.done()) {
    table_data::chunk& chunk = made->chunks.emplace_back();
    chunk.rows = static_cast<std::int64_t>(in.get_count());
    for (const data_type& type : made->types) {
      column_writer writer(type, memory);
      writer.start(chunk.rows);
      for_each_stretch(chunk.rows, [&](const row_set& some) {
        in.get_vector(type, values, some.count);
        writer.append(values, some.count);
      });
      chunk.columns.push_back(writer.finish());
    }
  }
  return table(made);
}

}  // namespace sheaf::detail
