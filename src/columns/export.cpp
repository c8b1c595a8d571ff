// Hands a table to Arrow's consumers, who may move any struct away from its parent.
#include <sheaf/columns/table.hpp>

#include <array>
#include <cerrno>

#include "table_data.hpp"

namespace sheaf {
namespace detail {
namespace {

using shared_table = std::shared_ptr<const table_data>;

/// What an exported schema or array owns.
template <class T>
struct exported {
  exported(shared_table of, std::size_t count) : data(std::move(of)), children(count) {
    for (T& child : children) pointers.push_back(&child);
  }
  exported(const exported&) = delete;
  exported& operator=(const exported&) = delete;
  ~exported() {
    for (T& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static void attach(std::unique_ptr<exported> own, T& to) {
    to.n_children = std::ssize(own->children);
    to.children = own->pointers.data();
    to.private_data = own.release();
    to.release = [](T* self) {
      delete static_cast<exported*>(self->private_data);
      self->release = nullptr;
    };
  }

  shared_table data;
  std::vector<T> children;
  std::vector<T*> pointers;
  std::array<const void*, 3> buffers{};
};

const char* arrow_format(const data_type& type) {
  if (type.held() != held_as::text) return type.format.c_str();
  return type.is == kind::string ? "U" : "Z";
}

void export_schema(const shared_table& data, ArrowSchema& out) {
  using owner = exported<ArrowSchema>;
  auto own = std::make_unique<owner>(data, data->names.size());
  for (std::size_t k = 0; k < data->names.size(); ++k) {
    ArrowSchema& child = own->children[k];
    child.format = arrow_format(data->types[k]);
    child.name = data->names[k].c_str();
    child.flags = ARROW_FLAG_NULLABLE;
    owner::attach(std::make_unique<owner>(data, 0), child);
  }
  out.format = "+s";
  out.name = "";
  owner::attach(std::move(own), out);
}

void export_chunk(const shared_table& data, const table_data::chunk& rows, ArrowArray& out) {
  using owner = exported<ArrowArray>;
  auto own = std::make_unique<owner>(data, rows.columns.size());
  for (std::size_t k = 0; k < rows.columns.size(); ++k) {
    const column_chunk& from = rows.columns[k];
    auto leaf = std::make_unique<owner>(data, 0);
    leaf->buffers = {from.nulls > 0 ? from.validity.data() : nullptr, from.values.data(),
                     from.heap.data()};
    ArrowArray& child = own->children[k];
    child.length = from.length;
    child.null_count = from.nulls;
    child.n_buffers = data->types[k].held() == held_as::text ? 3 : 2;
    if (data->types[k].is == kind::null) child.n_buffers = 0;
    child.buffers = leaf->buffers.data();
    owner::attach(std::move(leaf), child);
  }
  out.length = rows.rows;
  out.n_buffers = 1;
  out.buffers = own->buffers.data();
  owner::attach(std::move(own), out);
}

struct cursor {
  shared_table data;
  std::size_t next = 0;
};

template <class Work>
int with_cursor(ArrowArrayStream* stream, const Work& work) try {
  work(*static_cast<cursor*>(stream->private_data));
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

}  // namespace
}  // namespace detail

void table::export_to(ArrowArrayStream* stream) const {
  using detail::cursor;
  stream->private_data = new cursor{data_};
  stream->get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
    *out = {};
    return detail::with_cursor(self, [out](cursor& at) { detail::export_schema(at.data, *out); });
  };
  stream->get_next = [](ArrowArrayStream* self, ArrowArray* out) {
    *out = {};
    return detail::with_cursor(self, [out](cursor& at) {
      if (at.next == at.data->chunks.size()) return;
      detail::export_chunk(at.data, at.data->chunks[at.next], *out);
      ++at.next;
    });
  };
  stream->get_last_error = [](ArrowArrayStream*) { return "out of memory"; };
  stream->release = [](ArrowArrayStream* self) {
    delete static_cast<cursor*>(self->private_data);
    self->release = nullptr;
  };
}

}  // namespace sheaf
