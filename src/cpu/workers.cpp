#include "workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace sheaf::detail {
namespace {

// oneTBB doesn't survive a fork: the child takes its parent's workers for its own, and may
// inherit a held lock. A child thus starts plain threads.
bool forked = false;

/// oneTBB starts no more threads than there are cores unless told to. A lower limit that the
/// program has set still wins.
void allow_threads(int threads) {
  static std::mutex mutex;
  static int allowed = usable_cores();
  // Never destroyed, since calls may come from destructors that run at exit.
  static tbb::global_control* control = nullptr;

  const std::scoped_lock lock(mutex);
  if (threads <= allowed) return;
  const std::unique_ptr<tbb::global_control> previous(control);
  control = new tbb::global_control(tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(threads));
  allowed = threads;
}

}  // namespace

int usable_cores() {
  static const int cores = tbb::info::default_concurrency();
  return cores;
}

struct workers::arena {
  // The caller's slot stays empty: it takes part without entering the arena.
  explicit arena(int count) : threads(count + 1, 1) {}

  std::once_flag allowed;
  tbb::task_arena threads;
};

workers::workers(int count) : count_(count), arena_(std::make_unique<arena>(count)) {}

workers::~workers() = default;

void workers::start(const std::function<void()>& task) {
  if (forked) {
    std::thread(task).detach();
    return;
  }
  std::call_once(arena_->allowed, allow_threads, count_ + 1);
  arena_->threads.enqueue(task);
}

void forget_workers() { forked = true; }

}  // namespace sheaf::detail
