#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>

#include "../../cpu/sanitizers.hpp"

namespace sheaf::detail {

/// A stack, and where it stopped. Boost's own `fiber` class can't tell the sanitizers of a switch
/// unless all of a program is built for that, so this uses the two functions beneath it.
class fiber {
 public:
  /// Stands for whatever stack first switches away through it.
  fiber() = default;
  /// `entry(argument)` must never return.
  fiber(void (*entry)(void*), void* argument);
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber();

  /// Returns when another fiber switches back. `orders` tells ThreadSanitizer that all this one has
  /// done comes before what `next` does.
  void switch_to(fiber& next, bool orders);

 private:
  static void start(boost::context::detail::transfer_t from);
  void resumed(boost::context::detail::transfer_t from, void* fake_stack);

  boost::context::detail::fcontext_t context_ = nullptr;
  fiber* previous_ = nullptr;
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  void* mapping_ = nullptr;
  bool guarded_ = false;
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  void* race_context_ = nullptr;
};

// Inlined, because each return after a switch is mispredicted.
[[gnu::always_inline]] inline void fiber::switch_to(fiber& next, bool orders) {
  next.previous_ = this;
  void* fake_stack = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(&fake_stack, next.bottom_, next.size_);
  }
  if (ordering::watched()) {
    race_context_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(next.race_context_, orders ? 0 : 1);
  }
  const boost::context::detail::transfer_t from =
      boost::context::detail::jump_fcontext(next.context_, &next);
  resumed(from, fake_stack);
}

inline void fiber::resumed(boost::context::detail::transfer_t from, void* fake_stack) {
  previous_->context_ = from.fctx;
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(fake_stack, &previous_->bottom_, &previous_->size_);
  }
}

}  // namespace sheaf::detail
