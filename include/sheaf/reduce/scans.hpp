// Prefix scans, in the order of docs/bits.md. They keep operands in order whatever the reducer.
// A last argument `into(place)` receives the total; `onto(place)` also starts from the old value.
// If a body throws, the output is left partly written.
#pragma once

#include <sheaf/reduce/algorithms.hpp>

namespace sheaf {
namespace detail {

enum class scan_kind : bool { inclusive, exclusive };

template <scan_kind Kind>
inline constexpr const char* scan_name =
    Kind == scan_kind::inclusive ? "sheaf::inclusive_scan" : "sheaf::exclusive_scan";

template <class In, class Out>
void check_overlap(const char* operation, std::span<const In> in, std::span<Out> out) {
  const auto read = reinterpret_cast<std::uintptr_t>(in.data());
  const auto written = reinterpret_cast<std::uintptr_t>(out.data());
  const bool in_place = read == written && std::same_as<In, Out>;
  if (!in_place && read < written + out.size_bytes() && written < read + in.size_bytes()) {
    refuse(operation, ": the output overlaps the input at an offset of ",
           static_cast<std::intptr_t>(written - read), " bytes, but must be the same or apart");
  }
}

template <scan_kind Kind, class R, class Out, class Destination>
constexpr bool check_scan_output() {
  constexpr bool never_empty = Kind == scan_kind::inclusive || Destination::joins;
  constexpr bool right = std::same_as<Out, result_t<R>> || (never_empty && holds_unwrapped<R, Out>);
  static_assert(right, "sheaf: a scan's output must be writable and of the reducer's result type.");
  if constexpr (is_destination<Destination>) {
    return check_destination_type<R, Destination>() && right;
  } else {
    return right;
  }
}

template <class Space, class Out, class R, class Body, class Destination>
void check_scan_arguments(const char* operation, const Space& space, std::span<Out> out, const R& r,
                          const Body& body, const Destination& to) {
  if (out.size() != static_cast<std::size_t>(space.size())) {
    refuse(operation, ": the input has ", space.size(), " items, but the output has ", out.size());
  }
  if constexpr (is_array_body<Body>)
    check_overlap(operation, std::span(body.data, out.size()), out);
  if constexpr (is_destination<Destination>) check_destination_size(operation, r, to);
  check_indices("sheaf::scan: for the body's parameter, index", space, body_indices<Body, Space>{});
}

template <scan_kind Kind, class E, class Space, class Out, std::size_t Extent, class R, class Body,
          class Destination>
void scan(const E& on, const Space& space, std::span<Out, Extent> out, const R& r, const Body& body,
          Destination to) {
  if constexpr (check_reduction<E, Space, R, Body>()) {
    if constexpr (check_scan_output<Kind, R, Out, Destination>()) {
      const auto& known = with_known_indices<R, Space, sends_code<E>>(body);
      check_scan_arguments(scan_name<Kind>, space, std::span<Out>(out), r, known, to);
      backend<E>::template scan<Kind>(on, space, r, known, out.data(), to);
    }
  }
}

template <scan_kind Kind, class E, index_space Space, class Output, class R, class Body,
          optional_destination Destination = to_caller>
  requires(!is_nd_range<Space>)
void scan_any(const E& on, const Space& space, Output& output, const R& r, const Body& body,
              Destination to = {}) {
  if constexpr (check_contiguous<Output>()) {
    scan<Kind>(on, space, std::span(output), r, static_cast<body_ref<Body>>(body), to);
  }
}

template <scan_kind Kind, class E, class Values, class Output, class R,
          optional_destination Destination = to_caller>
  requires(!index_space<Values>)
void scan_any(const E& on, const Values& values, Output& output, const R& r, Destination to = {}) {
  if constexpr (check_contiguous<const Values>()) {
    scan_any<Kind>(on, range_over(values), output, r, body_reading(values), to);
  }
}

template <scan_kind Kind, class... Arguments>
concept scannable = requires(Arguments&... arguments) { scan_any<Kind>(arguments...); };

template <scan_kind Kind, class... Arguments>
void start_scan(Arguments&... arguments) {
  constexpr bool well_formed = scannable<Kind, Arguments...>;
  static_assert(well_formed,
                "sheaf: a scan takes (executor, values, output, reducer) or (executor, range, "
                "output, reducer, body), and then at most one into or onto.");
  if constexpr (well_formed) scan_any<Kind>(arguments...);
}

}  // namespace detail

/// `output[i]` is the reduction of items 0 to i. The input is a span or a contiguous container,
/// which may be the output itself, or an index space with a body after the reducer.
template <executor E, class Input, class Output, class R, class... BodyAndDestination>
void inclusive_scan(const E& on, const Input& input, Output&& output, const R& r,
                    const BodyAndDestination&... rest) {
  detail::start_scan<detail::scan_kind::inclusive>(on, input, output, r, rest...);
}

/// The same, shifted by one: `output[i]` leaves item i out, and `output[0]` is the identity.
template <executor E, class Input, class Output, class R, class... BodyAndDestination>
void exclusive_scan(const E& on, const Input& input, Output&& output, const R& r,
                    const BodyAndDestination&... rest) {
  detail::start_scan<detail::scan_kind::exclusive>(on, input, output, r, rest...);
}

}  // namespace sheaf
