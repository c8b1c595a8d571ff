// Gets a kernel's result to its destination, which may be in the host's memory.
#pragma once

#include <sheaf/device/queue.hpp>
#include <sheaf/reduce/executor.hpp>
#include <sheaf/simt/kernels/cells.hpp>

namespace sheaf::detail {

/// Calls `launch(destination)` with slots that kernels can reach, and ends the call.
template <class Slot, bool Joins, class Place, class Launch>
void launch_to_slots(queue_call& call, Place&& place, std::size_t count, const Launch& launch) {
  if constexpr (std::is_pointer_v<std::remove_cvref_t<Place>>) {
    if (count == 0 || call.reaches(place)) {
      launch(destination<Slot, Joins>{place, count});
      call.finish();
      return;
    }
  }
  Slot* const box = call.mailbox<Slot>(count);
  for (std::size_t j = 0; Joins && j < count; ++j) box[j] = place[j];
  launch(destination<Slot, Joins>{box, count});
  call.finish();
  if constexpr (requires { place.resize(count); }) place.resize(count);
  for (std::size_t j = 0; j < count; ++j) place[j] = box[j];
}

template <class Slot, bool Joins, class Launch>
void launch_to(queue_call& call, const destination<Slot, Joins>& to, const Launch& launch) {
  launch_to_slots<Slot, Joins>(call, to.slots, to.count, launch);
}

template <class Launch>
void launch_to(queue_call& call, to_caller nowhere, const Launch& launch) {
  launch(nowhere);
  call.finish();
}

/// The same for a reduction, whose kernel gets a slot for each cell.
template <class R, class Destination, class Launch>
returned_t<R, Destination> launch_reduction(queue_call& call, const R& r, const Destination& to,
                                            const Launch& launch) {
  using slot = result_t<cell_reducer_t<R>>;
  const auto cells = static_cast<std::size_t>(cells_of(r));
  if constexpr (std::same_as<Destination, to_caller> && plain<result_t<R>>) {
    slot* const box = call.mailbox<slot>(cells);
    launch(destination<slot, false>{box, cells});
    call.finish();
    return *reinterpret_cast<const result_t<R>*>(box);
  } else if constexpr (std::same_as<Destination, to_caller>) {
    result_t<R> result;
    launch_to_slots<slot, false>(call, result, cells, launch);
    return result;
  } else if constexpr (!split_in_cells<R> || holds_elements<R, Destination>) {
    launch_to(call, to, launch);
  } else if constexpr (plain<result_t<R>>) {
    launch_to_slots<slot, Destination::joins>(call, reinterpret_cast<slot*>(to.slots), cells,
                                              launch);
  } else {
    launch_to_slots<slot, Destination::joins>(call, *to.slots, cells, launch);
  }
}

}  // namespace sheaf::detail
