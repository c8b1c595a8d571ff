#include "runner_pool.hpp"

namespace sheaf::verify {

runner_pool::runner_pool(const options& how)
    : how_(how),
      runners_{how.worker.empty() ? local_runner(how) : remote_runner(how)},
      traits_(runners_[0]->traits()),
      slots_(!how.worker.empty() && traits_.speaks == detail::jit::language::opencl ? 2 : 1) {}

runner_pool::held_slot runner_pool::hold_any() {
  for (std::size_t index = 0; index < slots_; ++index) {
    std::unique_lock lock(mutexes_[index], std::try_to_lock);
    if (lock) return {index, std::move(lock)};
  }
  const std::size_t index = turn_++ % slots_;
  return {index, std::unique_lock(mutexes_[index])};
}

kernel_runner& runner_pool::runner_in(std::size_t slot) {
  if (runners_[slot] == nullptr) runners_[slot] = remote_runner(how_);
  return *runners_[slot];
}

message runner_pool::answer_query(const std::string& name) {
  const held_slot held = hold_any();
  return runner_in(held.index).answer_query(name);
}

runner_pool::kernel::kernel(runner_pool& pool, detail::jit::source code)
    : pool_(pool), code_(std::move(code)) {
  const held_slot held = pool_.hold_any();
  home_ = held.index;
  load_in(home_);
}

runner_pool::kernel::~kernel() {
  for (std::size_t slot = 0; slot < is_loaded_.size(); ++slot) {
    if (!is_loaded_[slot]) continue;
    try {
      const std::scoped_lock lock(pool_.mutexes_[slot]);
      pool_.runners_[slot]->unload(number_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its results stand.
    }
  }
}

kernel_runner& runner_pool::kernel::load_in(std::size_t slot) {
  kernel_runner& runner = pool_.runner_in(slot);
  if (!is_loaded_[slot]) runner.load(number_, code_);
  is_loaded_[slot] = true;
  return runner;
}

void runner_pool::kernel::launch(const batch& calls, std::uint32_t which, std::uint32_t items) {
  // Only a sweep's large batches repay loading the kernel twice.
  const held_slot held = calls.count >= 1 << 16
                             ? pool_.hold_any()
                             : held_slot{home_, std::unique_lock(pool_.mutexes_[home_])};
  load_in(held.index).launch(number_, calls, which, items);
}

}  // namespace sheaf::verify
