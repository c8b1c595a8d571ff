// Runs the checker's kernels, in this process or in one that can be replaced when a kernel hangs.
#pragma once

#include <sheaf/verify/run.hpp>

#include "../../device/jit/device.hpp"
#include "channel.hpp"

namespace sheaf::verify {

/// It takes three arrays of arguments, two of results, the number of items and a case.
constexpr const char* kernel_name = "sheaf_check";

/// The driver's process has been ended, or has died. The next call starts another.
class device_lost : public device_error {
 public:
  explicit device_lost(bool out_of_time)
      : device_error(out_of_time ? "sheaf verify: the driver doesn't answer"
                                 : "sheaf verify: the driver's process has crashed"),
        hung(out_of_time) {}

  bool hung;
};

/// One thread at a time may use it. The caller numbers the kernels.
class kernel_runner {
 public:
  virtual ~kernel_runner() = default;

  virtual detail::jit::device_traits traits() const = 0;
  /// Throws compile_error.
  virtual void load(int kernel, const detail::jit::source& code) = 0;
  virtual void launch(int kernel, const batch& calls, std::uint32_t which, std::uint32_t items) = 0;
  virtual void unload(int kernel) = 0;
  /// Runs the device's half of a query check, with the seed and the samples of the options.
  virtual message answer_query(const std::string& name) = 0;
};

std::unique_ptr<kernel_runner> local_runner(const options& how);

/// Starts `how.worker` with `worker_word` for its only argument. That must call `serve_runner`.
std::unique_ptr<kernel_runner> remote_runner(const options& how);
constexpr const char* worker_word = "serve-device";
[[noreturn]] void serve_runner();

}  // namespace sheaf::verify
