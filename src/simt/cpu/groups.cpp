#include <sheaf/simt/cpu/groups.hpp>

#include <stdexcept>

#include "../host/crew.hpp"

namespace sheaf::detail {

cpu_groups::cpu_groups(isa set, const launch_shape& shape, callback<const thread&> run_item)
    : host_kernel(false),
      alone({.threads = 1, .widest = set}),
      shape_(shape),
      run_item_(run_item),
      scratch_(shape.scratch_bytes) {}

cpu_groups::~cpu_groups() {
  if (crew_ == nullptr) return;
  if (reached == stage::on_fibers) {
    // The caller's own item has thrown, and the others must unwind too.
    crew_->fail(std::make_exception_ptr(std::runtime_error("sheaf: another item has thrown")));
    crew_->finish();
  }
  crew_->dismiss();
}

void cpu_groups::finish_group() {
  const std::exception_ptr error = crew_->finish();
  reached = stage::alone;
  if (error) std::rethrow_exception(error);
}

std::uint64_t cpu_groups::meet(const meeting& asked) {
  if (reached == stage::alone) {
    if (crew_ == nullptr) crew_ = &crew::hire({run_item_, {thread_at(0, 0)}});
    crew_->join_as(group, static_cast<int>(running));
    reached = stage::on_fibers;
  }
  return crew_->meet(asked);
}

grid_position cpu_groups::position() {
  const int rank = reached == stage::alone ? static_cast<int>(running) : crew_->current().rank;
  return {static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(shape_.threads),
          static_cast<std::uint32_t>(group), static_cast<std::uint32_t>(shape_.blocks)};
}

const cpu& executor_of(const host_kernel& group) {
  return static_cast<const cpu_groups&>(group).alone;
}

}  // namespace sheaf::detail
