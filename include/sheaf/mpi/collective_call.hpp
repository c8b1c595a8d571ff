// One call's passage through its exchanges. Whatever goes wrong on a rank, it takes part in the
// next exchange, which then throws on all of them.
#pragma once

#include <mpi.h>
#include <sheaf/cpu/schedule.hpp>
#include <sheaf/mpi/message.hpp>

#include <exception>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

namespace sheaf {
namespace mpi {

/// Another rank threw. The message has that rank's number and its exception's text.
class remote_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace mpi

namespace detail::across {

class channel;

/// Stirs one more word into a hash.
constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9E37'79B9'7F4A'7C15;
  return hash ^ (hash >> 29);
}
constexpr std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 1;
  for (const char letter : text) hash = mixed(hash, static_cast<unsigned char>(letter));
  return hash;
}

/// What all ranks must agree on.
struct call_terms {
  const char* operation;
  /// What the signature is a hash of, for errors.
  const char* subject;
  std::uint64_t signature;
  std::uint64_t value_bytes = 0;
};

enum class arrangement : std::uint8_t {
  any,      ///< The items may be any.
  counted,  ///< They follow those of the rank before.
  rising,   ///< They must, and their first indices can show that.
  falling,
};

struct slice_terms {
  std::int64_t count;
  arrangement order = arrangement::any;
  /// The first index along the first axis, and the one after its last.
  std::int64_t first = 0;
  std::int64_t next = 0;
  /// A hash of the step, and of the other axes.
  std::uint64_t shape = 0;
};

/// What consecutive ranks came to.
struct payload {
  std::string_view bytes;
  std::int64_t position;
  std::int64_t count;
};

class collective_call {
 public:
  /// Writes what two neighbours come to, or sets its last argument if that would be too much.
  using joiner = callback<const payload&, const payload&, message&, bool&>;

  collective_call(MPI_Comm comm, const call_terms& call, const slice_terms& own);

  int rank() const;
  int ranks() const;
  channel& link() const { return link_; }

  /// Adds to what all ranks must agree on.
  void require(std::uint64_t hash) { call_.signature = mixed(call_.signature, hash); }

  /// Runs `work` unless something has failed, and keeps its exception for the next exchange.
  template <class Work>
  void attempt(const Work& work) noexcept {
    if (failure_) return;
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// Where this slice began when it was last seen, if all ranks then could have guessed. A rank
  /// that calls this says that it can.
  std::optional<std::int64_t> guess();
  /// Room for this rank's payload, which takes its slice to begin at `position`.
  message& offer(std::int64_t position);
  bool offered_at(std::int64_t position) const { return offered_ == position; }

  /// The all-reduce. Returns whether every rank with items had offered at its true position. If
  /// `join` throws, `outcome` or the next exchange does.
  bool exchange(const joiner& join);
  /// The same without payloads.
  void agree();
  /// The same, with a vote. It is for slices that may be any.
  bool all_say(bool yes);

  /// These hold after an exchange.
  std::int64_t position() const { return position_; }
  std::int64_t total() const { return total_; }
  /// After one that returned true, all ranks' payloads, in order. Each is of one rank or more.
  std::span<const payload> outcome() const {
    if (failure_) std::rethrow_exception(failure_);
    return {outcome_.data(), outcomes_};
  }

  /// Has later exchanges keep the payloads of the ranks before this one.
  void keep_earlier() { keeps_earlier_ = true; }
  void for_each_earlier(callback<const payload&> visit) const;

  /// Sends `out` to the next rank and receives `in` from the one before. Either may be null.
  void shift(const message* out, message* in);

 private:
  bool run(const joiner* join);
  void stamp();
  message combine(const message& left, const message& right, const joiner* join);
  bool conclude(const message& summary);

  channel& link_;
  call_terms call_;
  slice_terms own_;
  std::exception_ptr failure_;
  std::int64_t offered_ = -1;
  bool guesses_ = false;
  bool keeps_earlier_ = false;
  std::int64_t position_ = 0;
  std::int64_t total_ = 0;
  message offer_;
  message joined_;
  message incoming_;
  std::array<payload, 2> outcome_{};
  std::size_t outcomes_ = 0;
  /// Nearest first.
  std::vector<message> earlier_;
};

}  // namespace detail::across
}  // namespace sheaf
