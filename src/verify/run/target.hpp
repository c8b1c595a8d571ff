#pragma once

#include <memory>
#include <mutex>

#include "../driver/runner_pool.hpp"
#include "evaluation.hpp"

namespace sheaf::verify {

/// Where functions run. Any thread may use it, and its launchers, which mustn't outlive it.
class target {
 public:
  /// `own` is null for the built-ins.
  target(const options& how, const description* own);

  const detail::jit::device_traits& traits() const { return traits_; }
  standard rules() const { return rules_; }
  /// Only for a device that compiles kernels.
  runner_pool& runners() const { return *pool_; }

  /// One launcher for each subject, or none if the run only compiles. Throws compile_error.
  std::vector<launcher> prepare(std::span<const subject> functions);

 private:
  std::vector<std::string> build_options(const subject& function) const;

  const options& how_;
  const description* own_;
  std::unique_ptr<runner_pool> pool_;
  detail::jit::device_traits traits_;
  standard rules_ = standard::host;
  /// For a functor's executor.
  std::mutex mutex_;
};

/// The host's C library, described as a device.
detail::jit::device_traits host_traits();

}  // namespace sheaf::verify
