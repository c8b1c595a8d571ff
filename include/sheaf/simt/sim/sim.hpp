#pragma once

#include <sheaf/simt/device_backend.hpp>

namespace sheaf {

struct sim_options {
  /// Chooses the order of blocks and threads. The same seed gives the same order.
  std::uint64_t seed = 1;
  /// The scratch memory that a group may have. The default fits every GPU that CUDA 13 supports.
  std::int64_t scratch_bytes = std::int64_t{56} << 10;
};

/// A GPU, simulated on the calling thread. It runs the kernels of `cuda` in a shuffled order, and
/// throws device_error for one that breaks a rule.
class sim : public detail::device_executor {
 public:
  static constexpr bool is_gpu = false;

  sim() : sim(sim_options{}) {}
  explicit sim(const sim_options& options);

  const sim_options& options() const { return options_; }

 private:
  sim_options options_;
};

namespace detail {

void simulate(const sim& on, queue_call& call, const launch_shape& shape,
              callback<const thread&> kernel);

template <class Kernel>
void launch_kernel(const sim& on, queue_call& call, const launch_shape& shape,
                   const Kernel& kernel) {
  if constexpr (!compiling_for_gpu) simulate(on, call, shape, kernel);
}

template <>
struct backend<sim> : device_backend<sim> {};
template <>
struct group_backend<sim> : device_backend<sim> {};

}  // namespace detail
}  // namespace sheaf
