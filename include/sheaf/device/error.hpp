#pragma once

#include <stdexcept>

namespace sheaf {

/// A device is missing, is out of memory or has failed, or a kernel has broken a rule.
class device_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sheaf
