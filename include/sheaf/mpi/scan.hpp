// Scans over the items of all ranks. A rank totals its subtrees, learns those of the ranks before
// it, and then scans each of its own from the prefix before that.
#pragma once

#include <sheaf/mpi/delivery.hpp>
#include <sheaf/mpi/fill.hpp>
#include <sheaf/mpi/terms.hpp>

namespace sheaf {
namespace detail::across {

template <scan_kind Kind>
inline constexpr const char* rank_scan_name =
    Kind == scan_kind::inclusive ? "sheaf::mpi::inclusive_scan" : "sheaf::mpi::exclusive_scan";

template <scan_kind Kind, class E, class R>
class rank_scan {
  using value = value_t<R>;
  using border = lane_border<R, 1>;
  using local = slice_backend<E>;

 public:
  rank_scan(collective_call& call, const E& on, const R& r) : call_(call), on_(on), reducer_(r) {}

  /// The items are not read once this rank has failed.
  template <class Items, class Out, class Destination>
  void run(const Items& items, Out* out, const Destination& to) {
    std::optional<border> own;
    call_.attempt([&] {
      total_subtrees(items, own.emplace(reducer_, set(), items.begin(), items.size()));
      own->write(call_.offer(items.begin()));
    });
    call_.keep_earlier();
    call_.exchange([this](const payload& left, const payload& right, message& bytes, bool&) {
      border both(reducer_, set(), left.position, left.count + right.count);
      read(both, left);
      read(both, right);
      both.write(bytes);
    });

    std::optional<value> total;
    call_.attempt([&] {
      if constexpr (Destination::joins) {
        on_host<false>(on_, to, [&](const auto& near) { old_ = old_value(reducer_, near); });
      }
      if (own) write_prefixes(items, own->subtrees(), out);
      if constexpr (is_destination<Destination>) {
        border all(reducer_, set(), 0, call_.total());
        for (const payload& part : call_.outcome()) read(all, part);
        total = prefix_of(all).value_or(detail::identity(reducer_));
      }
    });
    call_.agree();
    if constexpr (is_destination<Destination>) {
      const destination<typename Destination::slot_type, false> place{to.slots, to.count};
      if (total)
        on_host<true>(on_, place, [&](const auto& near) { store(reducer_, *total, near); });
    }
  }

 private:
  isa set() const { return local::instructions(on_); }
  static void read(border& into, payload from) { into.read(from.bytes, from.count); }

  template <class Items>
  void total_subtrees(const Items& items, border& own) const {
    // A reduction would fold a large accumulator in runs, which a scan doesn't have.
    if constexpr (large<R> && !order_independent<R>) {
      take_each(on_, reducer_, items, own);
    } else {
      const auto in_order = with_lanes<1>(reducer_);
      for_each_subtree(
          items.begin(), items.end(), INT64_MAX, [&](std::int64_t from, std::int64_t to) {
            own.take_subtree(
                to - from, 1,
                [total = local::total(on_, in_order, items.part(from, to))](int) { return total; });
          });
    }
  }

  /// The old value and the subtrees, joined from left to right.
  std::optional<value> prefix_of(const border& before) const {
    std::optional<value> prefix = old_;
    for (const value& subtree : before.subtrees()) {
      prefix = prefix ? joined(reducer_, *std::move(prefix), subtree) : subtree;
    }
    return prefix;
  }

  template <class Items, class Out>
  void write_prefixes(const Items& items, std::span<const value> subtrees, Out* out) const {
    border before(reducer_, set(), 0, items.end());
    call_.for_each_earlier([&](const payload& part) { read(before, part); });
    std::optional<value> prefix = prefix_of(before);
    const value* subtree = subtrees.data();
    for_each_subtree(
        items.begin(), items.end(), INT64_MAX, [&](std::int64_t from, std::int64_t to) {
          local::template scan<Kind>(on_, reducer_, items.part(from, to),
                                     out + (from - items.begin()), prefix ? &*prefix : nullptr);
          const std::size_t height = before.subtrees().size();
          before.take_subtree(to - from, 1, [next = subtree++](int) { return *next; });
          prefix = prefix_of(before);
          // A subtree that completes a larger one is no piece of the prefix that ends with it.
          if (Kind == scan_kind::inclusive && prefix && before.subtrees().size() <= height) {
            const Out last = finish_as<Out>(reducer_, *prefix);
            local::send(on_, &last, out + (to - items.begin() - 1), 1);
          }
        });
  }

  collective_call& call_;
  const E& on_;
  const R& reducer_;
  std::optional<value> old_;
};

template <scan_kind Kind, class E, class Given, class Out, class R, class Body, class Destination>
void start_scan(MPI_Comm comm, const E& on, const Given& given, std::span<Out> out, const R& r,
                const Body& body, const Destination& to) {
  constexpr const char* operation = rank_scan_name<Kind>;
  constexpr std::uint64_t kind = mixed(hash_of(operation), Destination::joins);
  const default_float_mode mode;
  const auto& space = own_space(given);
  collective_call call = open_call<true, Body>(comm, operation, kind, given, r);
  call.attempt([&] {
    check_scan_arguments(operation, space, out, r, body, to);
    if constexpr (is_placed<Given>) position_in_whole(operation, given);
  });
  call.agree();
  check_all_there(operation, call, given);

  const auto items = slice_at(call.position(), space, body);
  rank_scan<Kind, E, R> work(call, on, r);
  if constexpr (is_array_body<Body>) {
    work.run(items, out.data(), to);
  } else {
    // A body runs once, so its values wait here between the two passes.
    std::optional<typename slice_backend<E>::template kept<R>> kept;
    call.attempt([&] { kept.emplace(on, r, items); });
    work.run(slice_at(call.position(), range<>(space.size()),
                      array_body<value_t<R>>{kept ? kept->data() : nullptr}),
             out.data(), to);
  }
}

template <scan_kind Kind, class E, rank_space Given, class Output, class R, class Body,
          optional_destination Destination = to_caller>
void checked_scan(MPI_Comm comm, const E& on, const Given& given, Output& output, const R& r,
                  const Body& body, Destination to = {}) {
  using own = own_space_t<Given>;
  if constexpr (check_contiguous<Output>() && check_reduction<E, own, R, std::decay_t<Body>>()) {
    using out = typename decltype(std::span(output))::element_type;
    if constexpr (check_scan_output<Kind, R, out, Destination>() &&
                  check_for_ranks<E, own, R, R, std::decay_t<Body>>() &&
                  (sends_code<E> || !compiling_for_gpu)) {
      start_scan<Kind>(comm, on, given, std::span<out>(output), r, prepared_body<E, own, R>(body),
                       to);
    }
  }
}

template <scan_kind Kind, class E, class Values, class Output, class R,
          optional_destination Destination = to_caller>
  requires(!rank_space<Values>)
void checked_scan(MPI_Comm comm, const E& on, const Values& values, Output& output, const R& r,
                  Destination to = {}) {
  if constexpr (check_contiguous<const Values>()) {
    checked_scan<Kind>(comm, on, range_over(values), output, r, body_reading(values), to);
  }
}

}  // namespace detail::across

namespace mpi {

/// `sheaf::inclusive_scan` over the slices of all ranks, which are consecutive in the order of
/// ranks. Each rank gets the prefixes of its own items, and with `into` or `onto` the total of all.
template <executor E, class Input, class Output, class R, class... BodyAndDestination>
void inclusive_scan(MPI_Comm comm, const E& on, const Input& input, Output&& output, const R& r,
                    const BodyAndDestination&... rest) {
  detail::across::checked_scan<detail::scan_kind::inclusive>(comm, on, input, output, r, rest...);
}

/// The same for `sheaf::exclusive_scan`.
template <executor E, class Input, class Output, class R, class... BodyAndDestination>
void exclusive_scan(MPI_Comm comm, const E& on, const Input& input, Output&& output, const R& r,
                    const BodyAndDestination&... rest) {
  detail::across::checked_scan<detail::scan_kind::exclusive>(comm, on, input, output, r, rest...);
}

}  // namespace mpi
}  // namespace sheaf
