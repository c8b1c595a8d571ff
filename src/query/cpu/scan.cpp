// Batches are gathered into waves, and threads share each wave's vectors. Each thread has groups of
// its own until the end.
#include "scan.hpp"

#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/cpu/for_each.hpp>
#include <sheaf/cpu/lease.hpp>

namespace sheaf::detail {
namespace {

/// Long beside waking threads, and short enough that a stream's batches don't pile up.
constexpr std::int64_t wave_rows_per_thread = 1 << 17;
constexpr std::size_t most_wave_batches = 4096;
/// A huge batch is cut into steps, between which the caller may stop.
constexpr std::int64_t step_vectors_per_thread = 2048;

class worker {
 public:
  worker(std::shared_ptr<query_state> groups, isa set)
      : state(std::move(groups)),
        plan_(*state->planned()),
        filter_(plan_.filter, set),
        rows_(plan_.rows, set),
        spare_(set) {}

  void take(const batch& from, std::int64_t first) {
    row_set rows{first, static_cast<int>(std::min<std::int64_t>(vector_rows, from.rows - first))};
    const auto load = [&](int place, vec& out) { from.columns[place].load(rows, out, spare_); };
    per_row<std::int64_t> picked;
    if (plan_.keep != no_step) {
      filter_.run(rows.count, load);
      const int kept = pick(filter_[plan_.keep], rows.count, picked.data());
      if (kept == 0) return;
      if (kept < rows.count) rows = {first, kept, picked.data()};
    }
    rows_.run(rows.count, load);
    state->add(rows_, rows.count);
  }

  std::shared_ptr<query_state> state;

 private:
  /// Lists the rows that are true, a word of flags at a time.
  static int pick(const vec& flags, int count, std::int64_t* picked) {
    int kept = 0;
    flags.compute([&kept, picked, count, keep = flags.narrow()] {
      int out = 0;
      for (int first = 0; first < count; first += 64) {
        const std::int64_t size = std::min(64, count - first);
        std::uint64_t word = 0;
        for (std::int64_t j = 0; j < size; ++j)
          word |= static_cast<std::uint64_t>(keep[first + j]) << j;
        for (; word != 0; word &= word - 1) picked[out++] = first + std::countr_zero(word);
      }
      kept = out;
    });
    return kept;
  }

  const plan& plan_;
  evaluator filter_;
  evaluator rows_;
  vec spare_;
};

class scanner {
 public:
  scanner(const cpu& on, const bound_plan& bound, const run_options& options,
          const std::shared_ptr<budget>& account)
      : on_(on),
        bound_(bound),
        options_(options),
        account_(account),
        workers_(on.threads()),
        leases_(on.threads()) {}

  void read(batch_reader& reader) {
    std::int64_t waiting = 0;
    while (std::optional<batch> next = reader.next(bound_.columns)) {
      waiting += next->rows;
      first_vectors_.push_back(first_vectors_.back() + ceil_div(next->rows, vector_rows));
      wave_.push_back(*std::move(next));
      if (waiting >= wave_rows_per_thread * on_.threads() || wave_.size() >= most_wave_batches) {
        run_wave(std::exchange(waiting, 0));
      }
    }
    run_wave(waiting);
  }

  std::shared_ptr<query_state> merged() {
    std::vector<std::shared_ptr<query_state>> states;
    for (std::unique_ptr<worker>& one : workers_) {
      if (one) states.push_back(std::exchange(one, nullptr)->state);
    }
    if (states.empty()) states.push_back(make_state());
    // In pairs, so that the merges of each round run side by side.
    while (states.size() > 1) {
      const std::size_t kept = (states.size() + 1) / 2;
      share_out(on_, static_cast<std::int64_t>(states.size() - kept),
                [&](std::size_t begin, std::size_t end) {
                  for (std::size_t k = begin; k < end; ++k) {
                    std::shared_ptr<query_state> other = std::move(states[kept + k]);
                    if (other->groups().size() > states[k]->groups().size())
                      std::swap(other, states[k]);
                    other->seal();
                    states[k]->absorb(*other);
                  }
                });
      states.resize(kept);
    }
    states[0]->seal();
    return states[0];
  }

 private:
  std::shared_ptr<query_state> make_state() const {
    return std::make_shared<query_state>(bound_.planned, account_, on_.instructions(),
                                         options_.strategy, expected_rows_);
  }

  void run_wave(std::int64_t rows) {
    expected_rows_ = rows_read_ + (rows >= wave_rows_per_thread ? 8 * rows : rows);
    const std::int64_t vectors = first_vectors_.back();
    const std::int64_t step = step_vectors_per_thread * on_.threads();
    for (std::int64_t done = 0; done < vectors; done += step) {
      share_out(on_, std::min(step, vectors - done), [&](std::int64_t begin, std::int64_t end) {
        run_vectors(done + begin, done + end);
      });
      if (options_.progress)
        options_.progress(rows_read_ +
                          (done + step < vectors ? rows / vectors * (done + step) : rows));
    }
    rows_read_ += rows;
    wave_.clear();
    first_vectors_.resize(1);
  }

  void run_vectors(std::int64_t begin, std::int64_t end) {
    const default_float_mode mode;
    const lease own(leases_.data(), on_.threads());
    std::unique_ptr<worker>& mine = workers_[own.index()];
    if (!mine) mine = std::make_unique<worker>(make_state(), on_.instructions());
    std::size_t at = std::ranges::upper_bound(first_vectors_, begin) - first_vectors_.begin() - 1;
    for (std::int64_t k = begin; k < end; ++k) {
      while (k >= first_vectors_[at + 1]) ++at;
      mine->take(wave_[at], (k - first_vectors_[at]) * vector_rows);
    }
  }

  const cpu& on_;
  const bound_plan& bound_;
  const run_options& options_;
  const std::shared_ptr<budget>& account_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::vector<lease::record> leases_;
  std::vector<batch> wave_;
  /// For each batch of the wave, and then its end.
  std::vector<std::int64_t> first_vectors_{0};
  std::int64_t rows_read_ = 0;
  std::int64_t expected_rows_ = 0;
};

}  // namespace

bound_plan::bound_plan(const batch_reader& reader, const query& asked)
    : planned(std::make_shared<plan>(asked, [&](const std::string& name) {
        return columns.emplace_back(reader.find(name)).described.type();
      })) {}

std::shared_ptr<query_state> scan_rows(const cpu& on, batch_reader& reader, const bound_plan& bound,
                                       const run_options& options,
                                       const std::shared_ptr<budget>& account) {
  scanner all(on, bound, options, account);
  all.read(reader);
  return all.merged();
}

}  // namespace sheaf::detail
