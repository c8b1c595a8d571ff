// A rank's slice on `sim` or `cuda`. Borders are small, and are joined on the host.
#pragma once

#include <sheaf/device/buffer.hpp>
#include <sheaf/mpi/slice.hpp>
#include <sheaf/simt/device_backend.hpp>

#include <algorithm>

namespace sheaf::detail::across {

template <class R, class Source>
struct value_writer {
  SHEAF_INLINE void operator()(std::int64_t i) const { out[i] = source.value(r, i); }

  R r;
  Source source;
  value_t<R>* out;
};

template <class T>
struct copier {
  SHEAF_INLINE void operator()(std::int64_t i) const { to[i] = from[i]; }

  const T* from;
  T* to;
};

/// Folds one run onto its accumulator in `box`. That is the host's memory, so it works on a copy.
template <class R, class Source>
struct run_folder {
  SHEAF_INLINE void operator()(std::int64_t run) const {
    const std::int64_t cells = cells_of(r);
    cell_t<R>* const own = room + (run * cells);
    fold_into_cells(r, own, [&](value_t<R>& total) {
      for (std::int64_t j = 0; j < cells; ++j) cell_in<R>(total, j) = box[(run * cells) + j];
      const std::int64_t end = lesser((run + 1) * length, source.size());
      for (std::int64_t i = run * length; i < end; ++i) source.accumulate(r, total, i);
    });
    for (std::int64_t j = 0; j < cells; ++j) box[(run * cells) + j] = own[j];
  }

  R r;
  Source source;
  std::int64_t length;
  cell_t<R>* room;
  cell_t<R>* box;
};

template <sends_code E>
struct slice_backend<E> : private device_backend<E> {
  /// Fewer items aren't worth a launch for each subtree.
  static constexpr std::int64_t least_subtree = 2048;

  static isa instructions(const E& /*on*/) { return isa::baseline; }

  template <class R, class Space, class Body>
  static void values(const E& on, const R& r, const slice<Space, Body>& items, value_t<R>* out) {
    queue_call call(on.queue(), operation);
    value_t<R>* const box = call.mailbox<value_t<R>>(static_cast<std::size_t>(items.size()));
    write_values(on, call, r, items, box);
    std::copy_n(box, items.size(), out);
  }

  template <class R, class Space, class Body>
  static value_t<R> total(const E& on, const R& r, const slice<Space, Body>& items) {
    queue_call call(on.queue(), operation);
    const cell_t<R>* const cells = lanes(on, call, r, items);
    value_t<R> value = detail::identity(r);
    for (std::int64_t j = 0; j < cells_of(r); ++j) cell_in<R>(value, j) = cells[j];
    return value;
  }

  template <class R, class Space, class Body, class Border>
  static void subtrees(const E& on, const R& r, const slice<Space, Body>& items, Border& border) {
    for_each_subtree(
        items.begin(), items.end(), INT64_MAX, [&](std::int64_t from, std::int64_t to) {
          queue_call call(on.queue(), operation);
          const value_t<R>* const row = lanes(on, call, r, items.part(from, to));
          border.take_subtree(to - from, common_lanes<R>, [row](int l) { return row[l]; });
        });
  }

  template <class R, class Space, class Body>
  static void runs(const E& on, const R& r, const slice<Space, Body>& items, std::int64_t length,
                   value_t<R>* totals) {
    queue_call call(on.queue(), operation);
    const std::int64_t count = ceil_div(items.size(), length);
    const std::int64_t cells = cells_of(r);
    cell_t<R>* const box = call.mailbox<cell_t<R>>(static_cast<std::size_t>(count * cells));
    for (std::int64_t k = 0; k < count * cells; ++k)
      box[k] = cell_in<R>(totals[k / cells], k % cells);
    auto source = source_of(call, items.space, items.body);
    launch_loop(on, call, range<>(count),
                run_folder<R, decltype(source)>{r, source, length,
                                                call.scratch<cell_t<R>>(count, cells), box});
    call.finish();
    for (std::int64_t k = 0; k < count * cells; ++k)
      cell_in<R>(totals[k / cells], k % cells) = box[k];
  }

  template <class R>
  class kept {
   public:
    template <class Space, class Body>
    kept(const E& on, const R& r, const slice<Space, Body>& items)
        : values_(items.size()), data_(values_.write(on).data()) {
      queue_call call(on.queue(), operation);
      write_values(on, call, r, items, data_);
    }
    const value_t<R>* data() const { return data_; }

   private:
    buffer<value_t<R>> values_;
    value_t<R>* data_;
  };

  template <scan_kind Kind, class R, class Space, class Body, class Out>
  static void scan(const E& on, const R& r, const slice<Space, Body>& items, Out* out,
                   const value_t<R>* start) {
    queue_call call(on.queue(), operation);
    const auto source = source_of(call, items.space, items.body);
    auto* const reached =
        static_cast<Out*>(call.output(out, static_cast<std::size_t>(items.size()) * sizeof(Out)));
    if (start == nullptr) {
      slice_backend::scan_source(on, call, r, source,
                                 scan_output<Kind, Out, to_caller>{reached, {}});
    } else {
      slice_backend::scan_source(
          on, call, r, source, scan_output<Kind, Out, after_prefix<value_t<R>>>{reached, {*start}});
    }
    call.finish();
  }

  template <class T>
  static void fetch(const E& on, const T* from, T* to, std::size_t count) {
    queue_call call(on.queue(), operation);
    if (count > 0 && call.reaches(from)) {
      T* const box = call.mailbox<T>(count);
      launch_loop(on, call, range<>(count), copier<T>{from, box});
      call.finish();
      from = box;
    }
    std::copy_n(from, count, to);
  }

  template <class T>
  static void send(const E& on, const T* from, T* to, std::size_t count) {
    queue_call call(on.queue(), operation);
    const bool on_device = count > 0 && call.reaches(to);
    T* const near = on_device ? call.mailbox<T>(count) : to;
    std::copy_n(from, count, near);
    if (on_device) launch_loop(on, call, range<>(count), copier<T>{near, to});
    call.finish();
  }

  /// Instantiates what a run-time array launches, and is never called.
  template <class R, class Space, class Body>
  static void name_array_kernels(const E& on, const R& r, const slice<Space, Body>& items) {
    if constexpr (order_independent<R>) {
      queue_call call(on.queue(), operation);
      lanes(on, call, r, items);
    } else {
      runs(on, r, items, 1, nullptr);
    }
  }

 private:
  static constexpr const char* operation = "sheaf::mpi";

  template <class R, class Space, class Body>
  static void write_values(const E& on, queue_call& call, const R& r,
                           const slice<Space, Body>& items, value_t<R>* out) {
    auto source = source_of(call, items.space, items.body);
    launch_loop(on, call, range<>(items.size()), value_writer<R, decltype(source)>{r, source, out});
    call.finish();
  }

  /// The cells are the call's.
  template <class R, class Space, class Body>
  static const cell_t<R>* lanes(const E& on, queue_call& call, const R& r,
                                const slice<Space, Body>& items) {
    cell_t<R>* const box =
        call.mailbox<cell_t<R>>(static_cast<std::size_t>(common_lanes<R> * cells_of(r)));
    slice_backend::reduce_source(on, call, r, source_of(call, items.space, items.body),
                                 to_lanes<cell_t<R>>{box});
    call.finish();
    return box;
  }
};

}  // namespace sheaf::detail::across
