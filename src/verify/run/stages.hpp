#pragma once

#include "check_batch.hpp"

namespace sheaf::verify {

struct measurement {
  tallies by_width;
  bool exhaustive = false;
};

/// Whether `how` asks for all of this subject's inputs, and that is much work.
bool is_swept(const subject& function, const options& how);

/// Takes a subject through each stage of inputs. A sweep tells `advance` the part that is done.
measurement measure_subject(const subject& function, const launcher& launch, const options& how,
                            const std::function<void(double)>& advance);

}  // namespace sheaf::verify
