// `into` and `onto` for a result that is made on the host, while the place may be a device's.
#pragma once

#include <sheaf/mpi/slice.hpp>
#include <sheaf/reduce/destination.hpp>
#include <sheaf/reduce/scratch.hpp>

namespace sheaf::detail::across {

/// Calls `use(destination)` with slots that the host can reach. They hold the old value if that is
/// to be joined, and are copied back if `Writes`.
template <bool Writes, class E, class Destination, class Use>
void on_host(const E& on, const Destination& to, const Use& use) {
  using slot = typename Destination::slot_type;
  if constexpr (sends_code<E> && plain<slot>) {
    const scratch<slot> near(static_cast<std::int64_t>(to.count));
    if constexpr (Destination::joins) slice_backend<E>::fetch(on, to.slots, near.data(), to.count);
    use(Destination{near.data(), to.count});
    if constexpr (Writes) slice_backend<E>::send(on, near.data(), to.slots, to.count);
  } else {
    use(to);
  }
}

}  // namespace sheaf::detail::across
