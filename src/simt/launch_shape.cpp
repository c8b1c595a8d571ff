#include <sheaf/simt/device_backend.hpp>

namespace sheaf::detail {

void check_shape(const queue_call& call, const launch_shape& shape,
                 std::int64_t most_scratch_bytes) {
  if (shape.scratch_bytes > most_scratch_bytes) {
    refuse(call.operation(), ": scratch of ", shape.scratch_bytes,
           " bytes is too large: this device gives a group ", most_scratch_bytes);
  }
  if (shape.blocks > INT32_MAX) {
    refuse(call.operation(), ": ", shape.blocks, " blocks are too many: a launch may have ",
           INT32_MAX);
  }
}

}  // namespace sheaf::detail
