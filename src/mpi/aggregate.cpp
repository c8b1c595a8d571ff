#include <sheaf/mpi/aggregate.hpp>

#include <sheaf/mpi/codec.hpp>
#include <sheaf/mpi/collective_call.hpp>

#include "channel.hpp"

namespace sheaf::detail::across {
namespace {

/// A tree merges every group in each round, and repartitioning sends a message to every rank. The
/// first is cheaper while a state is about as quick to merge as a few dozen messages are to send.
constexpr std::int64_t tree_groups = 2048;
constexpr std::size_t tree_bytes = std::size_t{256} << 10;

enum class placement : bool { everywhere, shared_out };

class rank_query {
 public:
  rank_query(MPI_Comm comm, const char* operation, const cpu& on, const run_options& options)
      : call_(comm, {operation, "the query or its columns' types", hash_of(operation)}, {1}),
        on_(on),
        options_(options) {}

  table run(const std::function<partial_result()>& read_rows, placement where) {
    call_.attempt([&] {
      parts_.push_back(read_rows());
      call_.require(hash_of(parts_[0].identity()));
    });
    if (call_.ranks() > 1) {
      std::vector<partial_result> own = parts_;
      const bool small = merge_by_tree();
      if (small && where == placement::shared_out) {
        call_.attempt([&] { parts_ = {merged().split(call_.ranks(), on_)[call_.rank()]}; });
      }
      if (small) finish();
      // Each rank merges for itself, so one may fail or give up where another doesn't.
      if (call_.all_say(small)) return result();
      parts_ = std::move(own);
      repartition();
      if (where == placement::everywhere) gather();
    }
    finish();
    // A sum that overflows does so only where its group is.
    call_.agree();
    return result();
  }

 private:
  void finish() {
    call_.attempt([&] { result_ = merged().finish(on_, options_); });
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): else the last exchange threw.
  table result() { return *std::move(result_); }

  partial_result merged() {
    if (parts_.size() > 1) parts_ = {merge(parts_, options_, on_)};
    return parts_[0];
  }

  /// Empty if the state is too large for the tree.
  static std::string bytes_if_small(const partial_result& state) {
    std::string bytes = state.groups() <= tree_groups ? state.to_bytes() : "";
    return bytes.size() <= tree_bytes ? bytes : "";
  }

  /// Leaves all groups on every rank, unless some ranks come to too many.
  bool merge_by_tree() {
    call_.attempt([&] {
      const std::string bytes = bytes_if_small(parts_[0]);
      if (!bytes.empty()) call_.offer(0).append(bytes.data(), bytes.size());
    });
    const bool small = call_.exchange(
        [&](const payload& left, const payload& right, message& out, bool& too_much) {
          const std::array both{partial_result::from_bytes(left.bytes),
                                partial_result::from_bytes(right.bytes)};
          const std::string bytes = bytes_if_small(merge(both, options_, on_));
          out.append(bytes.data(), bytes.size());
          too_much = bytes.empty();
        });
    if (!small) return false;
    call_.attempt([&] {
      parts_.clear();
      for (const payload& half : call_.outcome()) {
        parts_.push_back(partial_result::from_bytes(half.bytes));
      }
    });
    return true;
  }

  /// Leaves each group's parts on the rank that its key belongs to.
  void repartition() {
    const int ranks = call_.ranks();
    std::vector<std::optional<partial_result>> pieces(ranks);
    call_.attempt([&] {
      std::ranges::copy(parts_[0].split(ranks, on_), pieces.begin());
      parts_ = {*pieces[call_.rank()]};
    });
    // A rank that has failed sends nothing, as for no groups, and the next exchange reports it.
    message in;
    for (int distance = 1; distance < ranks; ++distance) {
      const int target = (call_.rank() + distance) % ranks;
      std::string out;
      call_.attempt([&] {
        const std::optional<partial_result> piece = std::exchange(pieces[target], std::nullopt);
        if (piece && piece->groups() > 0) out = piece->to_bytes();
      });
      call_.link().transfer(out, std::span(&target, 1), (call_.rank() + ranks - distance) % ranks,
                            in);
      if (in.size() == 0) continue;
      call_.attempt([&] { parts_.push_back(partial_result::from_bytes(in.view())); });
    }
  }

  /// The shares have no group in common, so they are only laid end to end on the way.
  void gather() {
    call_.attempt([&] { codec<std::string>::put(call_.offer(0), merged().to_bytes()); });
    call_.exchange([](const payload& left, const payload& right, message& out, bool&) {
      out.append(left.bytes.data(), left.bytes.size());
      out.append(right.bytes.data(), right.bytes.size());
    });
    call_.attempt([&] {
      parts_.clear();
      for (payload half : call_.outcome()) {
        while (!half.bytes.empty()) {
          parts_.push_back(partial_result::from_bytes(codec<std::string>::get(half.bytes)));
        }
      }
    });
  }

  collective_call call_;
  const cpu& on_;
  const run_options& options_;
  /// The states that this rank's result is the merge of.
  std::vector<partial_result> parts_;
  std::optional<table> result_;
};

/// The rows are read `on` the executor, and states are merged on the `host`.
template <class E>
table query_ranks(MPI_Comm comm, placement where, const E& on, const cpu& host, source rows,
                  const query& asked, const run_options& options) {
  const char* operation =
      where == placement::everywhere ? "sheaf::mpi::aggregate" : "sheaf::mpi::aggregate_share";
  return rank_query(comm, operation, host, options)
      .run([&] { return partial(on, std::move(rows), asked, options); },
           asked.by.empty() ? placement::everywhere : where);
}

}  // namespace
}  // namespace sheaf::detail::across

namespace sheaf::mpi {

using detail::across::placement;
using detail::across::query_ranks;

table aggregate(MPI_Comm comm, const cpu& on, source rows, const query& asked,
                const run_options& options) {
  return query_ranks(comm, placement::everywhere, on, on, std::move(rows), asked, options);
}

table aggregate(MPI_Comm comm, const device& on, source rows, const query& asked,
                const run_options& options) {
  return query_ranks(comm, placement::everywhere, on, on.host, std::move(rows), asked, options);
}

table aggregate_share(MPI_Comm comm, const cpu& on, source rows, const query& asked,
                      const run_options& options) {
  return query_ranks(comm, placement::shared_out, on, on, std::move(rows), asked, options);
}

table aggregate_share(MPI_Comm comm, const device& on, source rows, const query& asked,
                      const run_options& options) {
  return query_ranks(comm, placement::shared_out, on, on.host, std::move(rows), asked, options);
}

}  // namespace sheaf::mpi
