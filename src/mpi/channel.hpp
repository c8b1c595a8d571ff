// Sheaf's own copy of a communicator, which lives as long as the user's.
#pragma once

#include <mpi.h>
#include <sheaf/mpi/message.hpp>

#include <optional>
#include <span>
#include <vector>

namespace sheaf::detail::across {

/// Throws std::runtime_error for a code that isn't MPI_SUCCESS.
void check_mpi(int code);
/// Throws std::invalid_argument before MPI_Init and after MPI_Finalize.
void check_mpi_runs(const char* operation);

/// One round of the all-reduce: two neighbouring stretches of ranks learn what the other came to.
struct round {
  int source;
  /// One rank has a second, if its stretch is the shorter.
  std::vector<int> targets;
  /// Whether the other stretch has the lower ranks.
  bool from_left;
};

class channel {
 public:
  static constexpr int nobody = -1;

  /// The first use of a communicator duplicates it, which all its ranks must do.
  static channel& of(MPI_Comm comm, const char* operation);

  explicit channel(MPI_Comm comm);
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;
  ~channel();

  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  std::span<const round> rounds() const { return rounds_; }

  /// Sends `out` to the targets while it receives `in`, of any length, from `source`.
  void transfer(std::string_view out, std::span<const int> targets, int source, message& in) const;

  /// Where the slice with this hash began. It steers the work, never a result.
  std::optional<std::int64_t>& position_of(std::uint64_t slice);

 private:
  struct known_slice {
    std::uint64_t hash = 0;
    std::optional<std::int64_t> position;
  };

  void transfer_rest(std::string_view out, std::span<const int> targets, int source,
                     message& in) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 0;
  std::vector<round> rounds_;
  std::array<known_slice, 64> known_{};
  std::size_t oldest_ = 0;
};

}  // namespace sheaf::detail::across
