// Brings a rank's items to its border.
#pragma once

#include <sheaf/mpi/border.hpp>
#include <sheaf/mpi/collective_call.hpp>
#include <sheaf/mpi/on_cpu.hpp>
#include <sheaf/mpi/on_device.hpp>

namespace sheaf::detail::across {

/// Up to this many items are joined from their values, which spares a fold for each subtree.
inline constexpr std::int64_t few_items = 4096;

/// How many large accumulators a rank makes at a time.
template <class R>
std::int64_t batch_of(const R& r) {
  constexpr std::size_t batch_bytes = std::size_t{32} << 20;
  return greater<std::int64_t>(
      1, static_cast<std::int64_t>(batch_bytes / greater<std::size_t>(1024, accumulator_bytes(r))));
}

template <class Border, class Value>
void take_values(Border& border, Value* values, std::int64_t count) {
  border.take_leaves(count,
                     [values](std::int64_t k) SHEAF_ALWAYS_INLINE { return std::move(values[k]); });
}

/// Each item is a leaf.
template <class E, class R, class Space, class Body, class Border>
void take_each(const E& on, const R& r, const slice<Space, Body>& items, Border& border) {
  if constexpr (is_array_body<Body> && !sends_code<E>) {
    border.take_leaves(items.size(),
                       [&r, data = items.body.data, first = items.begin()](std::int64_t k)
                           SHEAF_ALWAYS_INLINE { return detail::lift(r, data[k], first + k); });
  } else {
    const std::int64_t batch = batch_of(r);
    for (std::int64_t at = items.begin(); at < items.end(); at += batch) {
      const auto some = items.part(at, at + lesser(batch, items.end() - at));
      const auto values = value_scratch(r, some.size());
      slice_backend<E>::values(on, r, some, values.data());
      take_values(border, values.data(), some.size());
    }
  }
}

/// For any reducer that doesn't fold in runs.
template <class E, class R, class Space, class Body>
void fill(const E& on, const R& r, const slice<Space, Body>& items, border_for<R>& border) {
  if constexpr (order_independent<R>) {
    value_t<R> total = slice_backend<E>::total(on, r, items);
    border.take_partial(items.size(), total);
  } else {
    constexpr auto grain = greater<std::int64_t>(common_lanes<R>, slice_backend<E>::least_subtree);
    const std::int64_t from =
        items.size() <= few_items ? items.end() : ceil_div(items.begin(), grain) * grain;
    const std::int64_t to = greater(from, items.end() / grain * grain);
    take_each(on, r, items.part(items.begin(), from), border);
    if (from < to) slice_backend<E>::subtrees(on, r, items.part(from, to), border);
    take_each(on, r, items.part(to, items.end()), border);
  }
}

/// The leaves of a large accumulator's tree. A run belongs to the rank that has its last item.
struct run_layout {
  /// The runs that end by this position.
  std::int64_t ended_by(std::int64_t position) const {
    return position == items ? ceil_div(items, length) : position / length;
  }
  bool splits_at(std::int64_t position) const { return position < items && position % length != 0; }

  std::int64_t items;
  std::int64_t length;
};

/// Folds a rank's runs. It starts the one that it shares with the next rank before it waits for the
/// one that it shares with the rank before, so ranks wait in a chain only within one run.
template <class E, class R, class Space, class Body>
class run_filler {
  using value = value_t<R>;

 public:
  run_filler(collective_call& call, const E& on, const R& r, const slice<Space, Body>& items,
             run_layout runs)
      : call_(call), on_(on), reducer_(r), items_(items), runs_(runs) {}

  /// Does all that needs no other rank, and offers the border if that is all there is to do.
  void start() {
    if (within_one_run()) return;
    call_.attempt([&] {
      const std::int64_t to = items_.end() - (sends() ? items_.end() % runs_.length : 0);
      const border_for<R>& inner = fold_whole_runs(first_whole(), to);
      if (sends()) out_ = packed(fold(detail::identity(reducer_), to, items_.end()));
      if (!receives()) inner.write(call_.offer(items_.begin()));
    });
  }

  /// Passes on the shared runs. Ranks must have agreed on their slices, or it would wait forever.
  void finish() {
    const std::int64_t begin = items_.begin();
    message in;
    if (within_one_run()) {
      call_.shift(nullptr, &in);
      if (in.size() > 0) {
        call_.attempt([&] { out_ = packed(fold(resumed(in), begin, items_.end())); });
      }
      call_.shift(&out_, nullptr);
      call_.offer(begin);
      return;
    }
    call_.shift(sends() ? &out_ : nullptr, receives() ? &in : nullptr);
    if (in.size() == 0) return;
    call_.attempt([&] {
      const std::int64_t first = runs_.ended_by(begin);
      border_for<R> all(reducer_, set(), first, runs_.ended_by(items_.end()) - first);
      all.take_leaves(1, [&](std::int64_t) { return fold(resumed(in), begin, first_whole()); });
      if (inner_) all.take(*inner_);
      all.write(call_.offer(begin));
    });
  }

 private:
  isa set() const { return slice_backend<E>::instructions(on_); }

  bool receives() const { return runs_.splits_at(items_.begin()); }
  bool sends() const { return runs_.splits_at(items_.end()); }
  bool within_one_run() const {
    return receives() && sends() && runs_.ended_by(items_.begin()) == runs_.ended_by(items_.end());
  }
  /// Where the first run that begins here does.
  std::int64_t first_whole() const {
    return lesser(items_.end(), ceil_div(items_.begin(), runs_.length) * runs_.length);
  }

  // An empty message says that a rank has failed, which the exchange then reports.
  message packed(const value& total) const {
    message out;
    out.put(true);
    put_value(reducer_, out, total);
    return out;
  }
  value resumed(const message& in) const {
    std::string_view bytes = in.view().substr(sizeof(bool));
    return get_value(reducer_, bytes);
  }

  value fold(value total, std::int64_t from, std::int64_t to) const {
    if (from < to) slice_backend<E>::runs(on_, reducer_, items_.part(from, to), to - from, &total);
    return total;
  }

  const border_for<R>& fold_whole_runs(std::int64_t from, std::int64_t to) {
    border_for<R>& border =
        inner_.emplace(reducer_, set(), runs_.ended_by(from), ceil_div(to - from, runs_.length));
    while (from < to) {
      const std::int64_t count = lesser(batch_of(reducer_), ceil_div(to - from, runs_.length));
      const std::int64_t next = from + lesser(to - from, count * runs_.length);
      const scratch_array<value> totals(static_cast<std::size_t>(count),
                                        [this](std::size_t) { return detail::identity(reducer_); });
      slice_backend<E>::runs(on_, reducer_, items_.part(from, next), runs_.length, totals.data());
      take_values(border, totals.data(), count);
      from = next;
    }
    return border;
  }

  collective_call& call_;
  const E& on_;
  const R& reducer_;
  slice<Space, Body> items_;
  run_layout runs_;
  std::optional<border_for<R>> inner_;
  message out_;
};

}  // namespace sheaf::detail::across
