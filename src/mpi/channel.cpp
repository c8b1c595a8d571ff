#include "channel.hpp"

#include <sheaf/index/refuse.hpp>

#include <algorithm>
#include <memory>
#include <string>

namespace sheaf::detail::across {
namespace {

/// A receive for this much is posted at once, which is quicker than asking for the length first.
/// A message that fills it is followed by its length, and then by the rest.
constexpr std::size_t first_bytes = std::size_t{64} << 10;
/// MPI counts in `int`.
constexpr std::size_t piece_bytes = std::size_t{1} << 30;
constexpr int tag = 0;

int close_channel(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*extra*/) {
  delete static_cast<channel*>(attribute);
  return MPI_SUCCESS;
}

int channel_key() {
  static const int key = [] {
    int made = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_channel, &made, nullptr));
    return made;
  }();
  return key;
}

/// Halves the ranks until one is left. Stretches stay in order, as reducers that don't commute
/// need, and any number of ranks takes ceil(log2(ranks)) rounds.
std::vector<round> rounds_for(int rank, int ranks) {
  std::vector<round> rounds;
  for (int low = 0, high = ranks; high - low > 1;) {
    const int left = (high - low + 1) / 2;
    const int middle = low + left;
    if (rank < middle) {
      const bool paired = rank + left < high;
      rounds.push_back({paired ? rank + left : high - 1, {}, false});
      if (paired) rounds.back().targets.push_back(rank + left);
      high = middle;
    } else {
      rounds.push_back({rank - left, {rank - left}, true});
      if (rank == high - 1 && high - middle < left) rounds.back().targets.push_back(middle - 1);
      low = middle;
    }
  }
  std::ranges::reverse(rounds);
  return rounds;
}

int count_of(std::size_t bytes, std::size_t most) {
  return static_cast<int>(std::min(bytes, most));
}

}  // namespace

void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw std::runtime_error(std::string("sheaf::mpi: ") + text.data());
}

void check_mpi_runs(const char* operation) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0) refuse(operation, ": call MPI_Init first");
  if (ended != 0) refuse(operation, ": MPI_Finalize has been called");
}

channel& channel::of(MPI_Comm comm, const char* operation) {
  check_mpi_runs(operation);
  if (comm == MPI_COMM_NULL) refuse(operation, ": the communicator is MPI_COMM_NULL");
  void* attribute = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(comm, channel_key(), static_cast<void*>(&attribute), &found));
  if (found != 0) return *static_cast<channel*>(attribute);

  int inter = 0;
  check_mpi(MPI_Comm_test_inter(comm, &inter));
  if (inter != 0) refuse(operation, ": an intercommunicator has no order of all its ranks");
  auto made = std::make_unique<channel>(comm);
  check_mpi(MPI_Comm_set_attr(comm, channel_key(), made.get()));
  return *made.release();
}

channel::channel(MPI_Comm comm) {
  check_mpi(MPI_Comm_dup(comm, &comm_));
  check_mpi(MPI_Comm_rank(comm_, &rank_));
  check_mpi(MPI_Comm_size(comm_, &ranks_));
  rounds_ = rounds_for(rank_, ranks_);
}

channel::~channel() {
  int ended = 0;
  MPI_Finalized(&ended);
  if (ended == 0) MPI_Comm_free(&comm_);
}

void channel::transfer(std::string_view out, std::span<const int> targets, int source,
                       message& in) const {
  // Each rank's receive is posted before it sends, so no send needs a buffer to get through.
  MPI_Request request = MPI_REQUEST_NULL;
  in.resize(0);
  in.resize(first_bytes);
  check_mpi(MPI_Irecv(in.data(), first_bytes, MPI_BYTE, source == nobody ? MPI_PROC_NULL : source,
                      tag, comm_, &request));
  for (const int target : targets) {
    check_mpi(
        MPI_Send(out.data(), count_of(out.size(), first_bytes), MPI_BYTE, target, tag, comm_));
  }
  MPI_Status status;
  int received = 0;
  check_mpi(MPI_Wait(&request, &status));
  check_mpi(MPI_Get_count(&status, MPI_BYTE, &received));
  in.resize(static_cast<std::size_t>(received));

  const bool sends_more = out.size() >= first_bytes;
  const bool gets_more = in.size() == first_bytes;
  if (sends_more || gets_more) {
    transfer_rest(out, targets.first(sends_more ? targets.size() : 0), gets_more ? source : nobody,
                  in);
  }
}

void channel::transfer_rest(std::string_view out, std::span<const int> targets, int source,
                            message& in) const {
  std::vector<MPI_Request> requests;
  const std::uint64_t sent = out.size();
  for (const int target : targets) {
    check_mpi(MPI_Isend(&sent, 1, MPI_UINT64_T, target, tag, comm_, &requests.emplace_back()));
    for (std::size_t at = first_bytes; at < sent; at += piece_bytes) {
      check_mpi(MPI_Isend(&out[at], count_of(sent - at, piece_bytes), MPI_BYTE, target, tag, comm_,
                          &requests.emplace_back()));
    }
  }
  if (source != nobody) {
    std::uint64_t coming = 0;
    check_mpi(MPI_Recv(&coming, 1, MPI_UINT64_T, source, tag, comm_, MPI_STATUS_IGNORE));
    in.resize(coming);
    for (std::size_t at = first_bytes; at < coming; at += piece_bytes) {
      check_mpi(MPI_Recv(in.data() + at, count_of(coming - at, piece_bytes), MPI_BYTE, source, tag,
                         comm_, MPI_STATUS_IGNORE));
    }
  }
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
}

std::optional<std::int64_t>& channel::position_of(std::uint64_t slice) {
  auto* found = std::ranges::find(known_, slice, &known_slice::hash);
  if (found == known_.end()) {
    found = &known_[oldest_++ % known_.size()];
    *found = {slice, std::nullopt};
  }
  return found->position;
}

}  // namespace sheaf::detail::across
