// Reductions over the items of all ranks, with the bits of one call over them all.
#pragma once

#include <sheaf/mpi/delivery.hpp>
#include <sheaf/mpi/fill.hpp>
#include <sheaf/mpi/terms.hpp>

namespace sheaf {
namespace detail::across {

template <class E, class Given, class R, class Body>
class rank_reduction {
  using space_type = own_space_t<Given>;
  using value = value_t<R>;
  static constexpr const char* operation =
      is_array_body<Body> ? "sheaf::mpi::reduce" : "sheaf::mpi::parallel_reduce";
  static constexpr bool in_runs = large<R> && !order_independent<R>;
  static constexpr bool labelled = labelled_by_position<R, space_type, Body>;
  static constexpr bool ordered = !order_independent<R> || labelled;
  /// A body runs once, so after a wrong guess its values must still be there.
  static constexpr bool can_keep = !is_array_body<Body> && !large<R> && !labelled;

 public:
  rank_reduction(MPI_Comm comm, const E& on, const Given& given, const R& r, const Body& body)
      : call_(open_call<ordered, Body>(comm, operation, kind, given, r)),
        on_(on),
        given_(given),
        reducer_(r),
        body_(body) {}

  template <class Destination>
  returned_t<R, Destination> run(const Destination& to) {
    const default_float_mode mode;
    call_.attempt([&] {
      check_indices("sheaf::mpi::parallel_reduce: for the body's parameter, index", space(),
                    body_indices<Body, space_type>{});
      if constexpr (is_destination<Destination>) check_destination_size(operation, reducer_, to);
      if constexpr (is_placed<Given> && ordered) stated_ = position_in_whole(operation, given_);
    });
    if constexpr (in_runs) {
      exchange_runs();
    } else {
      exchange_items();
    }
    check_all_there(operation, call_, given_);
    if constexpr (is_destination<Destination>) {
      on_host<true>(on_, to,
                    [&](const auto& near) { deliver(reducer_, close(), call_.total(), near); });
    } else {
      result_t<R> result = detail::finish(reducer_, close());
      pin(result);
      return result;
    }
  }

 private:
  static constexpr std::uint64_t kind = hash_of("reduce");

  const space_type& space() const { return own_space(given_); }
  slice<space_type, Body> items_at(std::int64_t position) const {
    return slice_at(position, space(), body_);
  }

  /// The leaves that end by a position.
  std::int64_t leaves_by(std::int64_t position) const {
    return in_runs ? runs_.ended_by(position) : position;
  }
  border_for<R> border_of(std::int64_t position, std::int64_t count) const {
    return {reducer_, slice_backend<E>::instructions(on_), leaves_by(position),
            leaves_by(position + count) - leaves_by(position)};
  }
  void read(border_for<R>& border, payload from) const {
    border.read(from.bytes, leaves_by(from.position + from.count) - leaves_by(from.position));
  }

  bool exchange() {
    return call_.exchange([this](const payload& left, const payload& right, message& out, bool&) {
      border_for<R> both = border_of(left.position, left.count + right.count);
      read(both, left);
      read(both, right);
      both.write(out);
    });
  }

  value close() const {
    border_for<R> all = border_of(0, call_.total());
    for (const payload& part : call_.outcome()) read(all, part);
    return all.close();
  }

  /// The length of a run depends on the count of all items. One exchange is enough if the whole is
  /// named, and no two ranks share a run.
  void exchange_runs() {
    std::optional<run_filler<E, R, space_type, Body>> filler;
    const auto start = [&](std::int64_t total, std::int64_t position) {
      runs_ = {total, run_length(total, accumulator_bytes(reducer_))};
      filler.emplace(call_, on_, reducer_, items_at(position), runs_).start();
    };
    if constexpr (is_placed<Given>) start(given_.whole.size(), stated_);
    if (exchange()) return;
    check_all_there(operation, call_, given_);
    // An empty slice has no stated position, but may have to pass a run on.
    if (!filler || space().empty()) start(call_.total(), call_.position());
    filler->finish();  // NOLINT(bugprone-unchecked-optional-access)
    exchange();
  }

  /// One exchange, unless some rank doesn't know where its slice begins, or guesses wrong.
  void exchange_items() {
    const std::int64_t count = space().size();
    std::optional<std::int64_t> position;
    std::optional<scratch<value>> kept;
    if (!ordered || is_placed<Given> || call_.ranks() == 1) {
      position = stated_;
    } else if (is_array_body<Body> || (can_keep && count <= few_items)) {
      position = call_.guess();
      if constexpr (can_keep) {
        if (position && count > 0) {
          call_.attempt([&] {
            slice_backend<E>::values(on_, reducer_, items_at(0), kept.emplace(count).data());
          });
        }
      }
    }
    const auto offer = [&](std::int64_t at) {
      if (count == 0 || call_.offered_at(at)) return;
      call_.attempt([&] {
        border_for<R> border = border_of(at, count);
        if (!kept) {
          fill(on_, reducer_, items_at(at), border);
        } else if constexpr (can_keep) {
          take_values(border, kept->data(), count);
        }
        border.write(call_.offer(at));
      });
    };
    if (position) offer(*position);
    if (exchange()) return;
    check_all_there(operation, call_, given_);
    offer(call_.position());
    exchange();
  }

  collective_call call_;
  const E& on_;
  const Given& given_;
  const R& reducer_;
  const Body& body_;
  std::int64_t stated_ = 0;
  run_layout runs_{0, 1};
};

// nvcc's pass for the GPU must see each kernel, and no host code that a GPU couldn't run.
template <class E, class Given, class R, class Body, class Destination>
returned_t<R, Destination> start_reduction(MPI_Comm comm, const E& on, const Given& given,
                                           const R& r, const Body& body, const Destination& to) {
  if constexpr (!compiling_for_gpu || (sends_code<E> && plain<value_t<R>>)) {
    return rank_reduction<E, Given, R, Body>(comm, on, given, r, body).run(to);
  } else {
    if constexpr (sends_code<E>) {
      slice_backend<E>::name_array_kernels(on, r, slice_at(0, own_space(given), body));
      if constexpr (is_destination<Destination>) on_host<true>(on, to, [](const auto&) {});
    }
    __builtin_unreachable();
  }
}

template <class E, class Given, class R, class Body, class Destination>
auto checked_reduction(MPI_Comm comm, const E& on, const Given& given, const R& r, const Body& body,
                       const Destination& to) {
  constexpr bool right = [] {
    if constexpr (is_destination<Destination>) return check_destination_type<R, Destination>();
    return true;
  }();
  if constexpr (check_for_ranks<E, own_space_t<Given>, R, cell_reducer_t<R>, Body>() && right) {
    return start_reduction(comm, on, given, r, body, to);
  } else {
    return ill_formed{};
  }
}

}  // namespace detail::across

namespace mpi {

/// `sheaf::parallel_reduce` over the slices of all ranks, each of which gets the result. Slices are
/// consecutive in the order of ranks and may be empty; if order can't matter, they may be any.
/// What goes wrong on one rank is thrown on all.
template <class E, class Space, class R, class Body, class Destination = detail::to_caller>
  requires(!detail::is_destination<Body>)
auto parallel_reduce(MPI_Comm comm, const E& on, const Space& space, const R& r, const Body& body,
                     Destination to = {}) {
  using own = detail::across::own_space_t<Space>;
  static_assert(detail::optional_destination<Destination>,
                "sheaf: wrap the place for the result in sheaf::into or sheaf::onto.");
  if constexpr (detail::check_reduction<E, own, R, std::decay_t<Body>>() &&
                detail::optional_destination<Destination>) {
    return detail::across::checked_reduction(comm, on, space, r,
                                             detail::across::prepared_body<E, own, R>(body), to);
  } else {
    return detail::ill_formed{};
  }
}

/// The same for a Kokkos-style functor.
template <class E, class Space, class Functor,
          detail::optional_destination Destination = detail::to_caller>
auto parallel_reduce(MPI_Comm comm, const E& on, const Space& space, const Functor& functor,
                     Destination to = {}) {
  if constexpr (detail::check_functor<Functor>()) {
    return mpi::parallel_reduce(comm, on, space,
                                detail::functor_reducer<Functor, detail::sends_code<E>>{functor},
                                functor, to);
  } else {
    return detail::ill_formed{};
  }
}

/// Reduces the values of all ranks, laid end to end.
template <executor E, class Values, class R, class Destination = detail::to_caller>
auto reduce(MPI_Comm comm, const E& on, const Values& values, const R& r, Destination to = {}) {
  if constexpr (detail::check_contiguous<const Values>()) {
    return mpi::parallel_reduce(comm, on, detail::range_over(values), r,
                                detail::body_reading(values), to);
  } else {
    return detail::ill_formed{};
  }
}

}  // namespace mpi
}  // namespace sheaf
