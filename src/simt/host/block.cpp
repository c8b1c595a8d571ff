#include "block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace sheaf::detail {
namespace {

using status = block_thread::status;

bool of_whole_block(const meeting& asked) {
  return asked.kind == meeting_kind::barrier || asked.kind == meeting_kind::gather;
}

bool waits_for(const block_thread& member, const meeting& asked) {
  return member.now == status::waiting && member.asked.kind == asked.kind &&
         member.asked.place == asked.place &&
         (asked.kind != meeting_kind::gather || member.asked.word == asked.word);
}

std::uint32_t lane_bit(const block_thread& member) { return 1U << (member.rank % warp_size); }

bool named(const block_thread& member, const meeting& asked) {
  return of_whole_block(asked) || (asked.place & lane_bit(member)) != 0;
}

std::string describe(const meeting& asked) {
  if (of_whole_block(asked)) return fmt::format("the barrier on line {}", asked.place);
  constexpr std::array names{"ballot", "shuffle", "warp barrier"};
  const int which = static_cast<int>(asked.kind) - static_cast<int>(meeting_kind::ballot);
  return fmt::format("a {} with mask {:#010x}", names.at(static_cast<std::size_t>(which)),
                     asked.place);
}

broken_rule missed(const block_thread& waiter, const block_thread& other) {
  return {&waiter, fmt::format("{}: it waits at {}, but thread {} {}",
                               of_whole_block(waiter.asked) ? "not all threads reach a barrier"
                                                            : "wrong mask",
                               describe(waiter.asked), other.rank,
                               other.now == status::ended ? "has left the kernel"
                                                          : "waits at " + describe(other.asked))};
}

void order_among(std::span<block_thread> threads, const meeting& asked) {
  if (!ordering::watched()) return;
  for (block_thread& member : threads) {
    if (named(member, asked)) member.arrived.acquire();
  }
  for (block_thread& member : threads) {
    if (named(member, asked)) member.released.release();
  }
}

}  // namespace

void block::open(std::span<block_thread> threads, std::int64_t number, int first) {
  threads_ = threads;
  id = number;
  present_ = static_cast<int>(threads.size()) - first;
  waiting_ = at_barrier_ = 0;
  settling_ = false;
  lanes_waiting_ = {};
  int rank = 0;
  for (block_thread& member : threads) {
    member.home = this;
    member.now = rank < first ? status::ended : status::runnable;
    member.rank = rank++;
  }
}

void block::check_arrival(const block_thread& self, const meeting& asked) const {
  if (settling_) throw broken_rule{&self, "the body of a nested loop can't wait for other items"};
  if (!named(self, asked)) {
    throw broken_rule{&self, fmt::format("wrong mask: {} leaves out the calling lane, {}",
                                         describe(asked), self.rank % warp_size)};
  }
}

void block::arrive(block_thread& self, const meeting& asked, ready_queue& ready) {
  self.asked = asked;
  self.now = status::waiting;
  ++waiting_;
  self.arrived.release();
  if (!of_whole_block(self.asked)) {
    settle_warp(self, ready);
  } else if (++at_barrier_ == std::ssize(threads_)) {
    settle_block(self, ready);
  }
  check_progress();
}

bool block::leave(block_thread& self) {
  self.now = status::ended;
  return --present_ == 0;
}

void block::break_up(ready_queue& ready) {
  for (block_thread& member : threads_) {
    if (member.now == status::waiting) ready.push(member);
  }
  waiting_ = 0;
}

void block::settle_block(block_thread& last, ready_queue& ready) {
  std::uint64_t votes = 0;
  for (const block_thread& member : threads_) {
    if (!waits_for(member, last.asked)) throw missed(last, member);
    votes |= member.asked.word;
  }
  order_among(threads_, last.asked);
  if (last.asked.kind == meeting_kind::gather) {
    std::array<void*, most_group_size> slots;
    for (const block_thread& member : threads_) slots[member.rank] = member.asked.slot;
    settling_ = true;
    (*last.asked.settle)(slots.data());
    settling_ = false;
    if (waiting_ == 0) return;  // Broken up meanwhile.
  }
  for (block_thread& member : threads_) {
    member.answer = votes;
    ready.push(member);
  }
  waiting_ = at_barrier_ = 0;
}

std::span<block_thread> block::warp_of(const block_thread& member) const {
  return threads_.subspan(member.rank & -warp_size,
                          warp_threads(member.rank, static_cast<int>(threads_.size())));
}

void block::settle_warp(block_thread& last, ready_queue& ready) {
  const meeting& asked = last.asked;
  const std::span<block_thread> warp = warp_of(last);
  // As on a GPU, a mask may name lanes that a short warp doesn't have.
  const std::uint32_t mask = asked.place & (std::uint32_t{full_warp} >> (warp_size - warp.size()));
  const int source = asked.source_lane;
  if (asked.kind == meeting_kind::shuffle &&
      (source < 0 || source >= warp_size || ((mask >> source) & 1U) == 0)) {
    throw broken_rule{&last, fmt::format("wrong mask: {} reads lane {}, which takes no part",
                                         describe(asked), source)};
  }
  std::uint32_t& there = lanes_waiting_[last.rank / warp_size];
  there |= lane_bit(last);
  if ((there & mask) != mask) return;

  std::uint64_t votes = 0;
  for (const block_thread& member : warp) {
    if (!named(member, asked)) continue;
    if (!waits_for(member, asked)) return;  // It may yet come here from that other meeting.
    votes |= member.asked.word != 0 ? lane_bit(member) : 0;
  }
  // Shuffles and ballots order no memory.
  if (asked.kind == meeting_kind::warp_barrier) order_among(warp, asked);
  for (block_thread& member : warp) {
    if (!named(member, asked)) continue;
    member.answer =
        asked.kind == meeting_kind::shuffle ? warp[member.asked.source_lane].asked.word : votes;
    ready.push(member);
  }
  there &= ~mask;
  waiting_ -= std::popcount(mask);
}

broken_rule block::explain_deadlock() const {
  // A warp that is stuck also keeps the others at their barrier, so it is the likelier cause.
  auto waiter = std::ranges::find_if(threads_, [](const block_thread& member) {
    return member.now == status::waiting && !of_whole_block(member.asked);
  });
  if (waiter == threads_.end())
    waiter = std::ranges::find(threads_, status::waiting, &block_thread::now);
  const meeting& asked = waiter->asked;
  return missed(*waiter, *std::ranges::find_if(of_whole_block(asked) ? threads_ : warp_of(*waiter),
                                               [&](const block_thread& member) {
                                                 return named(member, asked) &&
                                                        !waits_for(member, asked);
                                               }));
}

}  // namespace sheaf::detail
