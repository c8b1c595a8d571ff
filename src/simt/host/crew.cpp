#include "crew.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "../../device/fail.hpp"

namespace sheaf::detail {

void report(bool simulated, std::int64_t block, int rank, std::string_view what) {
  fail("sheaf::{}: block {}, thread {}: {}", simulated ? "sim" : "cpu", block, rank, what);
}

void host_kernel::report_index(const char* what, std::int64_t index, std::int64_t count) {
  const grid_position at = position();
  report(simulated, at.block, static_cast<int>(at.thread),
         fmt::format("{} {}, but there are {}", what, index, count));
}

crew& crew::hire(const job& work) {
  // Calls may nest, so a thread may need several.
  static thread_local std::list<crew> crews;
  const auto idle =
      std::ranges::find_if(crews, [](const crew& one) { return one.job_ == nullptr; });
  crew& hired = idle != crews.end() ? *idle : crews.emplace_back();

  const auto threads = static_cast<std::size_t>(work.places) * work.first_threads[0].size;
  while (hired.fibers_.size() < threads) hired.fibers_.emplace_back(serve, &hired);
  if (hired.threads_.size() < threads) hired.threads_.resize(threads);
  hired.ready_.reserve(threads);
  for (std::size_t k = 0; k < threads; ++k) hired.threads_[k].stack = &hired.fibers_[k];
  for (block& place : hired.blocks_) place.open({}, 0, 0);
  if (work.seed) {
    std::seed_seq halves{*work.seed, *work.seed >> 32};
    hired.random_.seed(halves);
  }
  hired.job_ = &hired.held_.emplace(work);
  return hired;
}

void crew::dismiss() { job_ = nullptr; }

block& crew::open(int place, std::int64_t id, int first) {
  block& home = blocks_[place];
  const int size = job_->first_threads[0].size;
  home.open(std::span(threads_).subspan(place * size, size), id, first);
  for (block_thread& member : home.threads()) {
    member.handle = job_->first_threads[place];
    member.handle.rank = member.rank;
    member.handle.block = id;
  }
  home.began.release();
  return home;
}

void crew::start(int place, std::int64_t id) {
  for (block_thread& member : open(place, id, 0).threads()) ready_.push(member);
}

void crew::join_as(std::int64_t id, int rank) {
  const std::span<block_thread> threads = open(0, id, rank).threads();
  current_ = &threads[rank];
  current_->stack = &caller_;
  for (block_thread& member : threads.subspan(rank + 1)) ready_.push(member);
}

std::exception_ptr crew::finish() {
  block_thread* const own = current_;
  if (own != nullptr) end_thread(*own);
  pass_on(caller_);
  if (own != nullptr) own->stack = &fibers_[own->rank];
  for (block& home : blocks_) home.ended.acquire();
  return std::exchange(error_, nullptr);
}

void crew::fail(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  for (block& home : blocks_) home.break_up(ready_);
}

// No fiber may switch within a handler, because the exceptions being handled belong to the thread.
template <class Work>
void crew::guard(const Work& work) {
  try {
    try {
      if (!error_) work();
    } catch (const broken_rule& broken) {
      report(job_->seed.has_value(), broken.by->home->id, broken.by->rank, broken.what);
    }
  } catch (...) {
    fail(std::current_exception());
  }
}

std::uint64_t crew::meet(const meeting& asked) {
  block_thread& self = *current_;
  bool queued = false;
  guard([&] {
    if (job_->inspect) (*job_->inspect)(self);
    self.home->check_arrival(self, asked);
    queued = true;
    self.home->arrive(self, asked, ready_);
  });
  if (queued) pass_on(*self.stack);
  if (error_) std::rethrow_exception(error_);
  self.released.acquire();
  return self.answer;
}

void crew::interleave() {
  block_thread& self = *current_;
  guard([&] {
    if (job_->inspect) (*job_->inspect)(self);
  });
  ready_.push(self);
  pass_on(*self.stack);
  if (error_) std::rethrow_exception(error_);
}

void crew::serve(void* self) {
  crew& own = *static_cast<crew*>(self);
  while (true) {
    block_thread& member = *own.current_;
    member.home->began.acquire();
    own.guard([&] { own.job_->kernel(member.handle); });
    own.end_thread(member);
    own.pass_on(*member.stack);
  }
}

void crew::end_thread(block_thread& self) {
  block& home = *self.home;
  const bool last = home.leave(self);
  guard([&] {
    if (job_->inspect) (*job_->inspect)(self);
    home.check_progress();
  });
  home.ended.release();
  if (last && job_->vacated) {
    home.ended.acquire();
    guard([&, vacated = *job_->vacated] { vacated(place_of(self)); });
  }
}

void crew::pass_on(fiber& from) {
  if (job_->seed && ready_.size() > 1) {
    std::swap(ready_[0], ready_[(random_() * ready_.size()) >> 31]);
  }
  current_ = ready_.pop();
  fiber& to = current_ != nullptr ? *current_->stack : caller_;
  if (&to != &from) from.switch_to(to, !job_->seed);
}

}  // namespace sheaf::detail
