// Where threads come from. This is the only part that knows oneTBB.
#pragma once

#include <functional>
#include <memory>

namespace sheaf::detail {

/// The cores in this process's affinity mask.
int usable_cores();

/// Up to `count` threads of oneTBB's pool, which the rest of the program shares.
class workers {
 public:
  explicit workers(int count);
  workers(const workers&) = delete;
  workers& operator=(const workers&) = delete;
  ~workers();

  /// Has some other thread run `task`, sooner or later. The task must not throw.
  void start(const std::function<void()>& task);

 private:
  struct arena;
  int count_;
  std::unique_ptr<arena> arena_;
};

/// To be called in the child of a fork.
void forget_workers();

}  // namespace sheaf::detail
