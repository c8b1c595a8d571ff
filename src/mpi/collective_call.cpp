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

message fault_message(contents kind, std::string_view text) {
  heading head{};
  head.holds = kind;
  message made;
  made.put(head);
  made.append(text.data(), text.size());
  return made;
}

message report(const std::exception_ptr& failure, int rank) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::invalid_argument& error) {
    return fault_message(contents::refusal, fmt::format("rank {} threw: {}", rank, error.what()));
  } catch (const std::exception& error) {
    return fault_message(contents::failure, fmt::format("rank {} threw: {}", rank, error.what()));
  } catch (...) {
    return fault_message(contents::failure,
                         fmt::format("rank {} threw something that is no std::exception", rank));
  }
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

bool collective_call::exchange(const joiner& join) { return run(&join); }

void collective_call::stamp() {
  if (failure_) {
    offer_ = report(failure_, rank());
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
               .eager = guesses_ || own_.count == 0});
}

message collective_call::combine(const message& left, const message& right, const joiner* join) {
  const heading a = heading_of(left);
  const heading b = heading_of(right);
  if (a.faulty()) return fault_message(a.holds, body_of(left));
  if (b.faulty()) return fault_message(b.holds, body_of(right));
  if (const std::string conflict = conflict_between(a, b, call_); !conflict.empty()) {
    return fault_message(contents::refusal, conflict);
  }
  heading both = joined_heading(a, b);
  message made;
  made.put(both);
  if (join == nullptr || both.holds != contents::payload) return made;
  if (a.count == 0 || b.count == 0) {
    const std::string_view only = body_of(a.count == 0 ? right : left);
    made.append(only.data(), only.size());
    return made;
  }
  bool given_up = false;
  attempt([&] { (*join)(payload_of(left), payload_of(right), made, given_up); });
  if (failure_) return report(failure_, rank());
  if (given_up) {
    both.holds = contents::nothing;
    made.resize(0);
    made.put(both);
  }
  return made;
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
  if (failure_) std::rethrow_exception(failure_);
  if (all.faulty()) {
    const std::string text = fmt::format("{}: {}", call_.operation, body_of(summary));
    if (all.holds == contents::refusal) throw std::invalid_argument(text);
    throw mpi::remote_error(text);
  }
  total_ = all.count;
  // Were only some ranks to start early, the others would wait for them, and then work alone.
  if (std::exchange(guesses_, false)) {
    link_.position_of(hash_of(own_)) = all.eager ? std::optional(position_) : std::nullopt;
  }
  return all.holds == contents::payload && (all.count == 0 || all.position == 0);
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
