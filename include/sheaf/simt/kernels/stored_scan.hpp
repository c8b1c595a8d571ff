// The scan of values too large for registers: Brent and Kung's two sweeps over device memory, with
// a launch for each level. Place k holds a subtree that ends after k items, and then their prefix.
#pragma once

#include <sheaf/simt/kernels/for_each.hpp>
#include <sheaf/simt/kernels/scan_output.hpp>

namespace sheaf::detail {

template <class R, class Source, class Output>
struct stored_scan_step {
  enum class phase : std::uint8_t { load, up, down, write };

  SHEAF_INLINE void operator()(std::int64_t task) const {
    if (now == phase::load) {
      places[task] = task == 0 ? output.start(r) : source.value(r, task - 1);
    } else if (now == phase::write) {
      output.write(r, task, source.size(), places[task]);
    } else {
      const std::int64_t k = ((2 * task) + (now == phase::up ? 2 : 1)) * gap;
      if (k > gap || Output::has_start) places[k] = joined(r, places[k - gap], places[k]);
    }
  }

  R r;
  Source source;
  Output output;
  value_t<R>* places;
  phase now = phase::load;
  std::int64_t gap = 0;
};

/// `run(tasks, step)` launches a loop.
template <class R, class Source, class Output, class Run>
void stored_scan(stored_scan_step<R, Source, Output> step, const Run& run) {
  using phase = typename decltype(step)::phase;
  const std::int64_t items = step.source.size();
  run(items + 1, step);
  step.now = phase::up;
  for (step.gap = 1; 2 * step.gap <= items; step.gap *= 2) run(items / (2 * step.gap), step);
  step.now = phase::down;
  for (step.gap = floor_pow2(items); step.gap > 0; step.gap /= 2) {
    run(((items / step.gap) + 1) / 2, step);
  }
  step.now = phase::write;
  run(items + 1, step);
}

}  // namespace sheaf::detail
