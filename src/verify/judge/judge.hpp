// The rules by which one call's results are right or wrong.
#pragma once

#include "subject.hpp"

namespace sheaf::verify {

enum class fault : std::uint8_t {
  none,
  unwritten,
  too_far,
  edge,
  zero_sign,
  nan,
  not_nan,
  hang,
  crash
};

std::string_view cause_of(fault why);

struct error {
  /// In the subject's measure, and as a fraction.
  double ulps = 0;
  double distance = 0;

  friend auto operator<=>(const error&, const error&) = default;
};

struct verdict {
  fault why = fault::none;
  error size{};

  bool failed() const { return why != fault::none; }
};

enum class reference : std::uint8_t { screen, exact };

using answers = std::array<truth, 2>;

answers answers_to(const subject& function, const call& at, reference from);

/// `expected` came `from` that reference, as will the answers for flushed arguments.
verdict judge(const subject& function, const call& at, const answers& expected,
              const outcome& actual, reference from);

/// Whether results that pass the screen would pass wherever in its margin the truth lies.
bool passes_for_sure(const subject& function, const call& at, const answers& screened,
                     const outcome& actual, const verdict& on_screen);

}  // namespace sheaf::verify
