// The rows that a launch has left: a bit for each, so that they never overflow, and a list of the
// first, so that a few need no copy of the bits.
#pragma once

#include "launch.hpp"
#include "workspace.hpp"

namespace sheaf::detail {

class spills {
 public:
  explicit spills(workspace& on);

  /// Makes ready for a launch, which clears the flags. One that `resumes` gets the last one's as
  /// `earlier_flags`.
  void clear(std::int64_t rows, bool resumes);
  jit::memory& record() const { return *record_; }
  jit::memory& flags() const { return *flags_; }
  jit::memory& earlier_flags() const { return earlier_flags_ ? *earlier_flags_ : *record_; }

  /// Waits for the launch. It must come before all below.
  void read();
  std::int64_t count() const { return read_[0]; }
  bool any_for(unsigned reasons) const { return (read_[1] & reasons) != 0; }

  /// Calls `visit` with the rows, in order and some at a time.
  void for_each(const std::function<void(std::span<const std::int64_t>)>& visit) const;
  /// About so many of them, evenly spread.
  std::vector<std::int64_t> sample(std::int64_t wanted) const;

 private:
  std::size_t flag_words() const { return (rows_ + 31) / 32; }

  workspace& on_;
  workspace::block record_;
  workspace::block flags_;
  workspace::block earlier_flags_;
  std::int64_t rows_ = 0;
  std::array<std::uint32_t, 2 + sheaf_listed_spills> read_{};
};

}  // namespace sheaf::detail
