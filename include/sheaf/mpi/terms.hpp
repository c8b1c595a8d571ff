// What a call tells the other ranks about its reducer and its slice.
#pragma once

#include <sheaf/mpi/codec.hpp>
#include <sheaf/mpi/collective_call.hpp>
#include <sheaf/reduce/executor.hpp>
#include <sheaf/reduce/lanes.hpp>
#include <sheaf/simt/device_checks.hpp>

#include <typeinfo>

namespace sheaf {
namespace detail::across {

template <class Space, class Whole>
struct placed_space {
  Whole whole;
  Space own;
};

}  // namespace detail::across

namespace mpi {

/// This rank's slice, with the range or md_range that all ranks share. A rank then knows where its
/// items stand without asking, and items that are missing at either end are an error too.
template <index_space Whole, index_space Space>
detail::across::placed_space<Space, Whole> part_of(const Whole& whole, const Space& own) {
  static_assert(Whole::rank == Space::rank,
                "sheaf: part_of needs two spaces with the same number of dimensions.");
  return {whole, own};
}

}  // namespace mpi

namespace detail::across {

template <class Given>
inline constexpr bool is_placed = false;
template <class Space, class Whole>
inline constexpr bool is_placed<placed_space<Space, Whole>> = true;

template <class Given>
const auto& own_space(const Given& given) {
  if constexpr (is_placed<Given>) {
    return given.own;
  } else {
    return given;
  }
}

template <class Given>
using own_space_t = std::remove_cvref_t<decltype(own_space(std::declval<const Given&>()))>;

template <class Given>
concept rank_space = index_space<Given> || is_placed<Given>;

/// Whether a value may depend on the index that `lift` gets.
template <class R>
constexpr bool uses_labels() {
  if constexpr (fused<R>) {
    return []<class... Parts>(const std::tuple<Parts...>*) {
      return (uses_labels<Parts>() || ...);
    }(static_cast<const typename R::part_types*>(nullptr));
  } else if constexpr (array_reducer<R>) {
    return uses_labels<typename R::element_reducer>();
  } else if constexpr (is_vetted<R>) {
    return requires { R::seeks; };
  } else {
    return requires(const R& r, item_t<R>& item) { r.lift(item, std::int64_t{}); };
  }
}

/// Whether an item's value depends on its position among those of all ranks.
template <class R, class Space, class Body>
inline constexpr bool labelled_by_position =
    uses_labels<R>() && (Space::rank > 1 || is_array_body<Body>) &&
    !returns<Body, body_indices<Body, Space>, value_t<R>>;

/// What a built-in reducer holds beyond its type and its size.
template <class R>
std::uint64_t settings_of(const R& r) {
  std::uint64_t all = 0;
  if constexpr (fused<R>) {
    std::apply([&all](const auto&... part) { ((all = mixed(all, settings_of(part))), ...); },
               r.parts);
  } else if constexpr (array_reducer<R>) {
    all = settings_of(r.element());
  } else if constexpr (is_vetted<R> && requires { r.ddof(); }) {
    all = static_cast<std::uint64_t>(r.ddof());
  }
  return all;
}

/// A user's reducer is known by its form alone: ranks may hold different lambdas for one operation.
template <class R>
std::uint64_t signature_of() {
  if constexpr (is_vetted<R>) {
    static const std::uint64_t by_name = hash_of(typeid(R).name());
    return by_name;
  } else {
    constexpr lane_span lanes = lanes_within<R>();
    return mixed(mixed(mixed(lanes.fewest, lanes.most), large<R>), sizeof(value_t<R>));
  }
}

template <class Space>
std::uint64_t shape_of_slabs(const Space& space) {
  std::uint64_t shape = mixed(Space::rank, static_cast<std::uint64_t>(space.axis(0).step()));
  for (int d = 1; d < Space::rank; ++d) {
    const auto& axis = space.axis(d);
    for (const std::int64_t term :
         {static_cast<std::int64_t>(axis.front()), axis.step(), axis.size()})
      shape = mixed(shape, static_cast<std::uint64_t>(term));
  }
  return shape;
}

template <bool Ordered, class Body, class Space>
slice_terms slice_terms_of(const Space& space) {
  if constexpr (!Ordered) {
    return {space.size()};
  } else if constexpr (is_array_body<Body>) {
    return {space.size(), arrangement::counted};
  } else {
    const auto& axis = space.axis(0);
    const auto first = static_cast<std::int64_t>(axis.front());
    return {space.size(), axis.step() > 0 ? arrangement::rising : arrangement::falling, first,
            index_at(first, axis.step(), axis.size()), shape_of_slabs(space)};
  }
}

/// `kind` is a hash of the operation, and `Ordered` whether the slices must be consecutive.
template <bool Ordered, class Body, class Given, class R>
collective_call open_call(MPI_Comm comm, const char* operation, std::uint64_t kind,
                          const Given& given, const R& r) {
  std::uint64_t signature = mixed(mixed(mixed(kind, Ordered), signature_of<R>()), settings_of(r));
  if constexpr (is_placed<Given>) {
    signature = mixed(mixed(signature, static_cast<std::uint64_t>(given.whole.axis(0).front())),
                      static_cast<std::uint64_t>(given.whole.size()));
  }
  return collective_call(
      comm,
      {operation,
       is_placed<Given> ? "the call, its reducer or the whole range" : "the call or its reducer",
       signature, accumulator_bytes(r)},
      slice_terms_of<Ordered, Body>(own_space(given)));
}

/// Where a slice begins in the whole. Throws if it is no stretch of that.
template <class Space, class Whole>
std::int64_t position_in_whole(const char* operation, const placed_space<Space, Whole>& given) {
  if (given.own.empty()) return 0;
  const auto& all = given.whole.axis(0);
  const auto& own = given.own.axis(0);
  const span_of before(static_cast<std::int64_t>(all.front()),
                       static_cast<std::int64_t>(own.front()), all.step());
  const auto slabs = static_cast<std::int64_t>(before.distance / before.stride);
  if (shape_of_slabs(given.own) != shape_of_slabs(given.whole) || slabs < 0 ||
      slabs > all.size() - own.size() ||
      static_cast<std::int64_t>(all[slabs]) != static_cast<std::int64_t>(own.front())) {
    refuse(operation, ": the slice from index ", +own.front(), " to ", +own.back(),
           " is no stretch of the whole range");
  }
  return slabs * (given.whole.size() / all.size());
}

/// After an exchange, so that all ranks throw or none.
template <class Given>
void check_all_there(const char* operation, const collective_call& call, const Given& given) {
  if constexpr (is_placed<Given>) {
    if (call.total() != given.whole.size()) {
      refuse(operation, ": the slices ",
             call.total() < given.whole.size() ? "leave a gap" : "overlap", ": they have ",
             call.total(), " items, and the whole range has ", given.whole.size());
    }
  }
}

/// A body in the form that back ends take. A function decays to a pointer.
template <class E, class Space, class R, class Body>
decltype(auto) prepared_body(const Body& body) {
  if constexpr (std::is_function_v<Body>) {
    return &body;
  } else {
    return with_known_indices<R, Space, sends_code<E>>(body);
  }
}

/// Reports what ranks can't do, and returns whether they can. `Kept` is as for a device.
template <class E, class Space, class R, class Kept, class Body>
constexpr bool check_for_ranks() {
  static_assert(!is_nd_range<Space>, "sheaf: ranks share a range or an md_range, not an nd_range.");
  static_assert(values_travel<R>(),
                "sheaf: these values can't be sent to another rank, so give the reducer "
                "pack(value) and unpack(bytes).");
  if constexpr (is_nd_range<Space> || !values_travel<R>()) {
    return false;
  } else if constexpr (sends_code<E>) {
    if constexpr (E::is_gpu) check_complex_arithmetic<R, Space, Body>();
    return check_device_reduction<R, Kept, Body>();
  } else {
    return true;
  }
}

}  // namespace detail::across
}  // namespace sheaf
