#pragma once

#include <stdexcept>

namespace sheaf {

/// A device is missing, is out of memory or has failed, or a kernel has broken a rule.
class device_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Kernel text doesn't compile. The message holds the compiler's log.
class compile_error : public device_error {
 public:
  using device_error::device_error;
};

}  // namespace sheaf
