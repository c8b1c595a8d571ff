// The door from Python to the C++ library. sheaf/*.py gives it its shape.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <sheaf/query.hpp>

#include <chrono>

#include "../src/query/array_sums.hpp"
#include "../src/query/table_bytes.hpp"

namespace {

namespace nb = nanobind;
using std::int64_t;

using named_exprs = std::vector<std::pair<std::string, sheaf::expr>>;
/// A key with no expression is the column of its name.
using named_keys = std::vector<std::pair<std::string, std::optional<sheaf::expr>>>;
using vector_view = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;
using bytes_view = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

sheaf::query make_query(const named_exprs& aggregates, const named_keys& by,
                        const std::optional<sheaf::expr>& where, bool sort) {
  sheaf::query made{.where = where, .sort = sort};
  for (const auto& [name, value] : aggregates) made.aggregates.emplace_back(name, value);
  for (const auto& [name, value] : by)
    made.by.emplace_back(name, value ? *value : sheaf::col(name));
  return made;
}

/// Rows for one call, and the Python objects that hold their memory.
struct input {
  sheaf::source take() {
    if (!rows) throw std::invalid_argument("sheaf: the input has been read already");
    sheaf::source taken = *std::move(rows);
    rows.reset();
    return taken;
  }

  std::optional<sheaf::source> rows;
  nb::object owner;
  std::vector<std::vector<std::string_view>> strings{};
};

template <class T>
T* open_capsule(const nb::object& capsule, const char* name) {
  void* const held = PyCapsule_GetPointer(capsule.ptr(), name);
  if (held == nullptr) throw nb::python_error();
  return static_cast<T*>(held);
}

/// Views of the str or bytes objects in a list, whose other items must be marked as null.
std::vector<std::string_view> views_of(const nb::list& items) {
  std::vector<std::string_view> views;
  views.reserve(items.size());
  for (const nb::handle item : items) {
    views.push_back(nb::isinstance<nb::str>(item) ? nb::cast<std::string_view>(item)
                                                  : std::string_view());
  }
  return views;
}

/// Each batch is a list of _numpy.Column.
input from_arrays(const nb::list& batches) {
  using array = std::tuple<std::string, std::string, nb::object, std::optional<bytes_view>>;
  input made{std::nullopt, batches};
  std::vector<std::vector<sheaf::column>> all;
  for (const nb::handle batch : batches) {
    std::vector<sheaf::column>& columns = all.emplace_back();
    for (const auto& [name, format, values, validity] : nb::cast<std::vector<array>>(batch)) {
      if (nb::isinstance<nb::list>(values)) {
        columns.emplace_back(name, made.strings.emplace_back(views_of(nb::cast<nb::list>(values))));
      } else if (nb::isinstance<nb::tuple>(values)) {
        sheaf::column& column = columns.emplace_back();
        column.name = name;
        column.format = format;
        const auto [gpu, address, length, stride, owner] =
            nb::cast<std::tuple<int, std::uintptr_t, int64_t, int64_t, nb::handle>>(values);
        column.gpu = gpu;
        column.data = reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
        column.length = length;
        column.stride = stride;
      } else {
        const auto view = nb::cast<vector_view>(values, false);
        sheaf::column& column = columns.emplace_back();
        column.name = name;
        column.format = format;
        column.length = static_cast<int64_t>(view.shape(0));
        column.data = view.data();
        column.stride = view.stride(0) * static_cast<int64_t>(view.itemsize());
      }
      if (validity) columns.back().validity = validity->data();
    }
  }
  made.rows.emplace(std::move(all));
  return made;
}

struct settings {
  std::optional<sheaf::device> device;
  std::optional<int64_t> threads;
  int64_t memory_limit;
  int strategy;
  nb::object progress;
  nb::object report;
};

/// Runs `work(cpu, options)` without the GIL, which it takes now and then to look for Ctrl-C.
template <class Work>
auto run(const settings& with, const Work& work) {
  const nb::object& progress = with.progress;
  using clock = std::chrono::steady_clock;
  constexpr auto interval = std::chrono::milliseconds(50);
  auto next_look = clock::now() + interval;
  int64_t rows_read = 0;
  const auto look = [&](int64_t rows) {
    rows_read = rows;
    if (clock::now() < next_look) return;
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none() && rows > 0) progress(rows);
    next_look = clock::now() + interval;
  };
  sheaf::device_report report;
  const sheaf::run_options options{with.memory_limit, look,
                                   static_cast<sheaf::grouping>(with.strategy), &report};
  auto result = [&] {
    try {
      const nb::gil_scoped_release released;
      return work(sheaf::cpu{{.threads = with.threads}}, options);
    } catch (const std::runtime_error& error) {
      // A stream can hand on only the text of what its Python generator raised.
      if (std::string_view(error.what()).find("\nKeyboardInterrupt") == std::string_view::npos)
        throw;
      PyErr_SetNone(PyExc_KeyboardInterrupt);
      throw nb::python_error();
    }
  }();
  if (!progress.is_none() && rows_read > 0) progress(rows_read);
  if (with.device && !with.report.is_none()) {
    with.report(report.rows, report.host_rows, report.launches, report.strategies, report.compiled,
                report.compile_seconds);
  }
  return result;
}

/// The same, with the device instead of the CPU if there is one.
template <class Work>
auto run_anywhere(const settings& with, const Work& work) {
  return run(with, [&](const sheaf::cpu& host, const sheaf::run_options& options) {
    if (!with.device) return work(host, options);
    sheaf::device on = *with.device;
    on.host = host;
    return work(on, options);
  });
}

nb::capsule export_table(const sheaf::table& table) {
  auto stream = std::make_unique<ArrowArrayStream>();
  table.export_to(stream.get());
  return {stream.release(), "arrow_array_stream", [](void* held) noexcept {
            const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(held));
            if (own->release != nullptr) own->release(own.get());
          }};
}

void bind_expressions(nb::module_& core) {
  nb::class_<sheaf::expr>(core, "Node").def("__str__", &sheaf::expr::to_string);
  core.def("apply", &sheaf::detail::apply);
  core.def("whole_literal", &sheaf::detail::whole_literal);
  core.def("real_literal", [](double value) { return sheaf::expr(value); });
  core.def("text_literal", [](const nb::bytes& bytes, std::string_view format) {
    return sheaf::detail::text_literal(view_of(bytes), format);
  });
  core.def("decimal_literal", &sheaf::decimal);
  nb::class_<sheaf::query>(core, "Query")
      .def(nb::new_(&make_query), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("columns", &sheaf::query::columns);
}

void bind_inputs(nb::module_& core) {
  const nb::class_<input> inputs(core, "Input");
  core.def("from_stream", [](const nb::object& capsule) {
    return input{open_capsule<ArrowArrayStream>(capsule, "arrow_array_stream"), capsule};
  });
  core.def("from_batch", [](const nb::object& schema, const nb::object& array) {
    return input{sheaf::source(open_capsule<ArrowSchema>(schema, "arrow_schema"),
                               open_capsule<ArrowArray>(array, "arrow_array")),
                 array};
  });
  core.def("from_device_stream", [](const nb::object& capsule) {
    return input{open_capsule<ArrowDeviceArrayStream>(capsule, "arrow_device_array_stream"),
                 capsule};
  });
  core.def("from_device_batch", [](const nb::object& schema, const nb::object& array) {
    return input{sheaf::source(open_capsule<ArrowSchema>(schema, "arrow_schema"),
                               open_capsule<ArrowDeviceArray>(array, "arrow_device_array")),
                 array};
  });
  core.def("from_arrays", &from_arrays);
  // What a DLPack capsule describes. The handle keeps its memory alive.
  using tensor = nb::ndarray<nb::ro>;
  struct tensor_handle {
    tensor held;
  };
  const nb::class_<tensor_handle> handles(core, "TensorHandle");
  core.def("open_tensor", [](const tensor& one) {
    return std::tuple(tensor_handle{one}, reinterpret_cast<std::uintptr_t>(one.data()),
                      int{one.dtype().code}, int{one.dtype().bits} * one.dtype().lanes,
                      std::vector(one.shape_ptr(), one.shape_ptr() + one.ndim()),
                      std::vector(one.stride_ptr(), one.stride_ptr() + one.ndim()));
  });
}

template <class Write, class T>
nb::bytes bytes_of(const Write& write, const T& value) {
  const std::string bytes = (nb::gil_scoped_release(), std::invoke(write, value));
  return nb::bytes(bytes.data(), bytes.size());
}

template <class Read>
auto from_bytes(const Read& read, const nb::bytes& bytes) {
  const std::string_view view = view_of(bytes);
  const nb::gil_scoped_release released;
  return read(view);
}

void bind_results(nb::module_& core) {
  using sheaf::table;
  nb::class_<table>(core, "Table")
      .def("rows", &table::rows)
      .def("names", &table::names)
      .def("format", &table::format)
      .def("floats", &table::values<double>)
      .def("integers", &table::values<int64_t>)
      .def("texts",
           [](const table& self, std::string_view name) {
             nb::list all;
             for (const auto& text : self.values<std::string>(name)) {
               text ? all.append(nb::bytes(text->data(), text->size())) : all.append(nb::none());
             }
             return all;
           })
      .def("to_bytes_for_display",
           [](const table& self, int64_t rows) {
             const std::string text = self.to_string(rows);
             return nb::bytes(text.data(), text.size());
           })
      .def("export", &export_table)
      .def("to_bytes",
           [](const table& self) { return bytes_of(sheaf::detail::table_to_bytes, self); })
      .def_static("from_bytes", [](const nb::bytes& bytes) {
        return from_bytes(sheaf::detail::table_from_bytes, bytes);
      });
  nb::class_<sheaf::partial_result>(core, "Partial")
      .def("groups", &sheaf::partial_result::groups)
      .def("to_bytes",
           [](const sheaf::partial_result& self) {
             return bytes_of(&sheaf::partial_result::to_bytes, self);
           })
      .def_static("from_bytes", [](const nb::bytes& bytes) {
        return from_bytes(sheaf::partial_result::from_bytes, bytes);
      });
}

void bind_devices(nb::module_& core) {
  using limit = std::optional<int64_t>;
  nb::class_<sheaf::device>(core, "Device")
      .def(
          "__init__",
          [](sheaf::device* self, const std::string& name, limit group_size, limit shared_bytes,
             limit memory_bytes, limit launch_rows) {
            new (self) sheaf::device(name, {group_size, shared_bytes, memory_bytes, launch_rows});
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("id", &sheaf::device::id);
  core.def("compile_for_cuda", &sheaf::detail::compile_for_cuda,
           nb::call_guard<nb::gil_scoped_release>());
  nb::class_<settings>(core, "Settings")
      .def(nb::init<std::optional<sheaf::device>, limit, int64_t, int, nb::object, nb::object>(),
           nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none())
      .def("is_for_cuda", [](const settings& self) {
        return self.device && self.device->id().starts_with("cuda");
      });
}

void bind_calls(nb::module_& core) {
  using options = const sheaf::run_options&;
  core.def("aggregate", [](input& rows, const sheaf::query& asked, const settings& with) {
    return run_anywhere(with, [&](const auto& on, options given) {
      return aggregate(on, rows.take(), asked, given);
    });
  });
  core.def("partial", [](input& rows, const sheaf::query& asked, const settings& with) {
    return run_anywhere(with, [&](const auto& on, options given) {
      return partial(on, rows.take(), asked, given);
    });
  });
  core.def("merge", [](const std::vector<sheaf::partial_result>& parts, const settings& with) {
    return run_anywhere(with,
                        [&](const auto& on, options given) { return merge(parts, given, on); });
  });
  core.def("finish", [](const sheaf::partial_result& part, const settings& with) {
    return run(with, [&](const sheaf::cpu& on, options given) { return part.finish(on, given); });
  });
  core.def("split", [](const sheaf::partial_result& part, int pieces, const settings& with) {
    return run(with, [&](const sheaf::cpu& on, options) { return part.split(pieces, on); });
  });
  core.def(
      "explain",
      [](input& rows, const sheaf::query& asked, const sheaf::device* on) {
        return on != nullptr ? explain(*on, rows.take(), asked) : explain(rows.take(), asked);
      },
      nb::arg(), nb::arg(), nb::arg().none());
}

/// Binds `sum(cpu, items, arguments...)` for arrays of one dimension whose items are `T`.
template <class T, class... Arguments, class Sum>
void bind_sum(nb::module_& core, const char* name, Sum sum) {
  using array = nb::ndarray<const T, nb::ndim<1>, nb::device::cpu>;
  core.def(name, [sum](const array& values, const settings& with, Arguments... arguments) {
    const sheaf::detail::strided_items<T> items{
        values.data(), static_cast<int64_t>(values.shape(0)), values.stride(0)};
    const nb::gil_scoped_release released;
    return sum(sheaf::cpu{{.threads = with.threads}}, items, arguments...);
  });
}

void bind_sums(nb::module_& core) {
  const auto whole = [](const sheaf::cpu& on, auto items) {
    const auto [high, low] = sum_whole(on, items);
    return std::pair(high, low);
  };
  bind_sum<float, int64_t>(core, "sum_floats", sheaf::detail::sum_over<float>);
  bind_sum<double, int64_t>(core, "sum_doubles", sheaf::detail::sum_over<double>);
  bind_sum<std::int32_t>(core, "sum_int32", whole);
  bind_sum<int64_t>(core, "sum_int64", whole);
}

}  // namespace

NB_MODULE(_core, core) {
  const nb::exception<sheaf::memory_limit_error> limit(core, "MemoryLimitError", PyExc_MemoryError);
  const nb::exception<sheaf::device_error> failure(core, "DeviceError", PyExc_RuntimeError);
  bind_expressions(core);
  bind_inputs(core);
  bind_results(core);
  bind_devices(core);
  bind_calls(core);
  bind_sums(core);
}
