#pragma once

#include <cstdint>
#include <functional>

namespace sheaf::verify {

/// Gives the next index to work on, or false when there is none.
using index_source = std::function<bool(std::uint64_t&)>;

/// Shares the indices below `count` among threads that each run `work` once, in the default
/// floating-point mode. An exception stops the rest, and reaches the caller.
void share(std::uint64_t count, const std::function<void(const index_source&)>& work);

}  // namespace sheaf::verify
