#pragma once

#include "findings.hpp"

namespace sheaf::verify {

/// One input, with its answers. Widths and lanes mostly agree, so it remembers its last verdict.
class trial {
 public:
  trial(const subject& function, const point& input);

  const call& at() const { return at_; }
  bool is_defined() const;

  /// Enters the error in `into`, and returns the verdict if that is a confirmed failure. The exact
  /// reference has the last word on special values, on each new maximum, and on whatever the screen
  /// leaves in doubt until `patience` failures are confirmed.
  std::optional<verdict> examine(const outcome& actual, bool unwritten, stage when, tally& into,
                                 std::int64_t patience);

  int stretch = 0;

 private:
  void confirm();

  const subject* function_;
  call at_;
  bool screened_ = false;
  reference from_ = reference::screen;
  answers expected_{};
  outcome judged_{};
  verdict verdict_{};
  bool sure_ = false;
};

}  // namespace sheaf::verify
