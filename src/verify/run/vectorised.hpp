#pragma once

#include <sheaf/cpu/dispatch.hpp>

namespace sheaf::verify {

/// Runs a loop with the widest vectors that this processor has.
void vectorised(const auto& loop) {
  static const isa widest = cpu{{.threads = 1}}.instructions();
  detail::dispatch<detail::code::vetted>(widest, loop);
}

}  // namespace sheaf::verify
