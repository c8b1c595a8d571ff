#pragma once

#include <span>

#include "../judge/subject.hpp"

namespace sheaf::verify {

/// One kernel for all widths of these subjects, because most of a small kernel's compile time is
/// fixed. The sources go first.
std::string kernel_text(std::span<const subject> functions, std::span<const source_text> sources);

constexpr std::uint32_t case_of(std::size_t function, int width) {
  return (static_cast<std::uint32_t>(function) * 32) + width;
}

}  // namespace sheaf::verify
