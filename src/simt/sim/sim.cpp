#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/simt/sim/sim.hpp>

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>

#include "../../device/sim/memory.hpp"
#include "../host/crew.hpp"

namespace sheaf {
namespace detail {
namespace {

/// One block's scratch, between two fences that show a write through a raw pointer.
class fenced_scratch {
 public:
  explicit fenced_scratch(std::int64_t bytes)
      : bytes_(static_cast<std::size_t>(bytes)),
        whole_(exchange_bytes + bytes_ + (2 * fence_bytes)),
        memory_(static_cast<std::byte*>(
            sim_memory::get().allocate(whole_, shared_alignment, memory_kind::mapped))) {
    std::memset(memory_, fence_value, whole_);
  }
  fenced_scratch(const fenced_scratch&) = delete;
  fenced_scratch& operator=(const fenced_scratch&) = delete;
  ~fenced_scratch() { sim_memory::get().release(memory_, memory_kind::mapped); }

  std::byte* exchange() const { return memory_; }
  std::byte* scratch() const { return memory_ + exchange_bytes + fence_bytes; }

  void refresh() const {
    poison(exchange(), exchange_bytes);
    poison(scratch(), bytes_);
  }

  void inspect(const block_thread& stopped) const {
    for (const std::byte* fence : {scratch() - fence_bytes, scratch() + bytes_}) {
      unsigned char changed = 0;
      for (std::size_t k = 0; k < fence_bytes; ++k) {
        changed |= static_cast<unsigned char>(fence[k]) ^ fence_value;
      }
      if (changed != 0) {
        throw broken_rule{&stopped, "scratch overrun: it wrote outside the group's " +
                                        std::to_string(bytes_) + " bytes"};
      }
    }
  }

 private:
  static constexpr std::size_t fence_bytes = shared_alignment;
  static constexpr unsigned char fence_value = 0x5A;

  std::size_t bytes_;
  std::size_t whole_;
  std::byte* memory_;
};

/// Each number below `count` once, in an order that the seed decides, with no table.
class shuffled_numbers {
 public:
  shuffled_numbers(std::int64_t count, std::uint64_t seed) : count_(count), left_(count) {
    std::mt19937_64 random(seed);
    next_ = static_cast<std::int64_t>(random() >> 1) % count;
    do {
      step_ = 1 + (static_cast<std::int64_t>(random() >> 1) % count);
    } while (std::gcd(step_, count) != 1);
  }

  bool empty() const { return left_ == 0; }
  std::int64_t take() {
    --left_;
    return next_ = (next_ + step_) % count_;
  }

 private:
  std::int64_t count_;
  std::int64_t left_;
  std::int64_t next_;
  std::int64_t step_;
};

/// One launch. A few blocks are resident at a time, as on a GPU, and all their threads interleave.
class simulation final : public host_kernel {
 public:
  simulation(const launch_shape& shape, std::uint64_t seed)
      : host_kernel(true), shape_(shape), seed_(seed), order_(shape.blocks, seed) {}

  void run(callback<const thread&> kernel) {
    const auto inspect = [this](const block_thread& stopped) {
      scratch_[crew_->place_of(stopped)]->inspect(stopped);
    };
    const auto refill = [this](int place) {
      if (order_.empty()) return;
      scratch_[place]->refresh();
      crew_->start(place, order_.take());
    };
    crew::job work{
        kernel, {},    inspect,
        refill, seed_, static_cast<int>(std::min<std::int64_t>(shape_.blocks, crew::most_blocks))};
    for (int place = 0; place < work.places; ++place) {
      const fenced_scratch& memory = scratch_[place].emplace(shape_.scratch_bytes);
      work.first_threads[place] = {this, 0, shape_.threads, 0, memory.scratch(), memory.exchange()};
    }

    crew_ = &crew::hire(work);
    for (int place = 0; place < work.places; ++place) refill(place);
    const std::exception_ptr error = crew_->finish();
    crew_->dismiss();
    if (error) std::rethrow_exception(error);
  }

  std::uint64_t meet(const meeting& asked) override { return crew_->meet(asked); }
  void interleave() override { crew_->interleave(); }

  grid_position position() override {
    const block_thread& now = crew_->current();
    return {static_cast<std::uint32_t>(now.rank), static_cast<std::uint32_t>(shape_.threads),
            static_cast<std::uint32_t>(now.home->id), static_cast<std::uint32_t>(shape_.blocks)};
  }

 private:
  launch_shape shape_;
  std::uint64_t seed_;
  shuffled_numbers order_;
  std::array<std::optional<fenced_scratch>, crew::most_blocks> scratch_;
  crew* crew_ = nullptr;
};

}  // namespace

void simulate(const sim& on, queue_call& call, const launch_shape& shape,
              callback<const thread&> kernel) {
  check_shape(call, shape, on.options().scratch_bytes);
  const default_float_mode mode;
  const sim_memory::opening open;
  call.count_launch();
  simulation(shape, on.options().seed).run(kernel);
}

}  // namespace detail

sim::sim(const sim_options& options)
    : device_executor(detail::queue_handle({detail::sim_memory::get().make_queue()})),
      options_(options) {
  if (options.scratch_bytes < 0) {
    detail::refuse("sheaf::sim: scratch_bytes is ", options.scratch_bytes,
                   ", but can't be negative");
  }
}

}  // namespace sheaf
