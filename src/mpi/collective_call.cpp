#include <sheaf/mpi/collective_call.hpp>

#include <fmt/format.h>

#include <ranges>

#include "channel.hpp"
#include "heading.hpp"

namespace sheaf::detail::across {
namespace {

heading heading_of(const message& from) {
  std::string_view bytes = from.view();
  return take<heading>(bytes);
}

std::string_view body_of(const message& from) { return from.view().substr(sizeof(heading)); }

payload payload_of(const message& from) {
  const heading head = heading_of(from);
  return {body_of(from), head.position, head.count};
}

void set_heading(message& of, const heading& head) { std::memcpy(of.data(), &head, sizeof head); }

message message_of(const heading& head, std::string_view body = {}) {
  message made;
  made.put(head);
  made.append(body.data(), body.size());
  return made;
}

heading fault_heading(bool refused) {
  heading head{};
  head.holds = contents::fault;
  head.refused = refused;
  return head;
}

message report(heading head, const std::exception_ptr& failure, int rank) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    head.refused = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    return message_of(head, fmt::format("rank {} threw: {}", rank, error.what()));
  } catch (...) {
    return message_of(head, fmt::format("rank {} threw something that is no std::exception", rank));
  }
}

std::exception_ptr error_in(const message& summary, const char* operation) {
  const std::string text = fmt::format("{}: {}", operation, body_of(summary));
  return heading_of(summary).refused ? std::make_exception_ptr(std::invalid_argument(text))
                                     : std::make_exception_ptr(mpi::remote_error(text));
}

std::uint64_t hash_of(const slice_terms& own) {
  const auto word = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  return mixed(mixed(mixed(1, own.shape), word(own.first)), word(own.count));
}

}  // namespace

collective_call::collective_call(MPI_Comm comm, const call_terms& call, const slice_terms& own)
    : link_(channel::of(comm, call.operation)), call_(call), own_(own) {
  offer_.resize(sizeof(heading));
}

int collective_call::rank() const { return link_.rank(); }
int collective_call::ranks() const { return link_.ranks(); }

std::optional<std::int64_t> collective_call::guess() {
  guesses_ = true;
  return link_.position_of(hash_of(own_));
}

message& collective_call::offer(std::int64_t position) {
  offered_ = position;
  offer_.resize(sizeof(heading));
  return offer_;
}

void collective_call::agree() {
  offer(-1);
  run(nullptr);
}

bool collective_call::all_say(bool yes) {
  offer(yes ? 0 : -1);
  return run(nullptr);
}

bool collective_call::exchange(const joiner& join) { return run(&join); }

void collective_call::stamp() {
  if (failure_) {
    offer_ = report(fault_heading(false), failure_, rank());
    return;
  }
  set_heading(offer_,
              {.value_bytes = call_.value_bytes,
               .count = own_.count,
               .position = offered_,
               .first = own_.first,
               .next = own_.next,
               .signature = static_cast<std::uint32_t>(call_.signature),
               .shape = static_cast<std::uint32_t>(own_.shape),
               .first_rank = rank(),
               .last_rank = rank(),
               .holds = offered_ >= 0 || own_.count == 0 ? contents::payload : contents::nothing,
               .order = own_.order,
               .eager = guesses_ || own_.count == 0,
               .refused = false});
}

message collective_call::combine(const message& left, const message& right, const joiner* join) {
  const heading a = heading_of(left);
  const heading b = heading_of(right);
  if (a.holds == contents::fault) return message_of(a, body_of(left));
  if (b.holds == contents::fault) return message_of(b, body_of(right));
  if (const std::string conflict = conflict_between(a, b, call_); !conflict.empty()) {
    return message_of(fault_heading(true), conflict);
  }
  heading both = joined_heading(a, b);
  if (both.holds == contents::lost) {
    return message_of(both, body_of(a.holds == contents::lost ? left : right));
  }
  if (join == nullptr || both.holds == contents::nothing) return message_of(both);
  if (a.count == 0 || b.count == 0) return message_of(both, body_of(a.count == 0 ? right : left));

  message made = message_of(both);
  bool given_up = false;
  attempt([&] { (*join)(payload_of(left), payload_of(right), made, given_up); });
  if (!failure_ && !given_up) return made;
  // The heading goes on, so that ranks agree on whether a second exchange follows.
  both.holds = failure_ ? contents::lost : contents::nothing;
  return failure_ ? report(both, failure_, rank()) : message_of(both);
}

bool collective_call::run(const joiner* join) {
  stamp();
  position_ = 0;
  earlier_.clear();
  const message* own = &offer_;
  std::array<const message*, 2> halves{own, nullptr};
  message summary;
  for (const round& next : link_.rounds()) {
    if (summary.size() > 0) {
      joined_ = std::move(summary);
      own = &joined_;
    }
    link_.transfer(own->view(), next.targets, next.source, incoming_);
    halves = {next.from_left ? &incoming_ : own, next.from_left ? own : &incoming_};
    // The caller joins the last two payloads itself, which spares writing and reading the result.
    summary = combine(*halves[0], *halves[1], &next == &link_.rounds().back() ? nullptr : join);
    if (!next.from_left) continue;
    position_ += heading_of(incoming_).count;
    if (keeps_earlier_) earlier_.emplace_back().append(incoming_.data(), incoming_.size());
  }
  if (!conclude(summary.size() > 0 ? summary : offer_)) return false;
  outcomes_ = 0;
  for (const message* half : halves) {
    if (half != nullptr && heading_of(*half).count > 0) outcome_[outcomes_++] = payload_of(*half);
  }
  return true;
}

bool collective_call::conclude(const message& summary) {
  const heading all = heading_of(summary);
  if (all.holds >= contents::lost && !failure_) failure_ = error_in(summary, call_.operation);
  if (all.holds == contents::fault) std::rethrow_exception(failure_);
  total_ = all.count;
  // Were only some ranks to start early, the others would wait for them, and then work alone.
  if (std::exchange(guesses_, false)) {
    link_.position_of(hash_of(own_)) = all.eager ? std::optional(position_) : std::nullopt;
  }
  return all.holds != contents::nothing && (all.count == 0 || all.position == 0);
}

void collective_call::for_each_earlier(callback<const payload&> visit) const {
  for (const message& part : std::views::reverse(earlier_)) {
    if (heading_of(part).count > 0) visit(payload_of(part));
  }
}

void collective_call::shift(const message* out, message* in) {
  const int next = rank() + 1;
  link_.transfer(out != nullptr ? out->view() : std::string_view(),
                 std::span(&next, out != nullptr ? 1 : 0),
                 in != nullptr ? rank() - 1 : channel::nobody, in != nullptr ? *in : incoming_);
}

}  // namespace sheaf::detail::across
