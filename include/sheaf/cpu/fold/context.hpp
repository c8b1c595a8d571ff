// A fold reduces consecutive items on one thread. Each kind has these members:
//
//   consume(items, count)     takes the next items; inlined into the kernel that calls it
//   save(partial)             ends a block and writes what it came to
//   append(partial, units)    takes the next block, of `units` items, from another fold
//   close()                   ends the reduction and returns its value
#pragma once

#include <sheaf/cpu/cpu.hpp>

#include <cstdint>

namespace sheaf::detail {

struct fold_context {
  isa set;
  /// The items of the whole call.
  std::int64_t items;
};

/// A buffer of items stays in the first-level cache, beside the data that streams through it.
inline constexpr int buffer_bytes = 8192;

}  // namespace sheaf::detail
