// Batches are gathered into waves, and threads share each wave's vectors, a step at a time.
//
// Each thread starts with a table of its own. One that grows large is emptied into partitions that
// all share. If its groups had few rows each, rows then go straight to the partitions for a while,
// and if a few of them had most rows, so do the rows of all the others.
#include "scan.hpp"

#include "dictionary_groups.hpp"
#include "filter.hpp"
#include "frequent_keys.hpp"
#include "router.hpp"

namespace sheaf::detail {
namespace {

/// Long beside waking threads, and short enough that a stream's batches don't pile up.
constexpr std::int64_t wave_rows_per_thread = 1 << 17;
constexpr std::size_t most_wave_batches = 4096;
/// The vectors in a step, for each thread. The caller may stop between steps, and tables are looked
/// at then, so steps grow long only while those stay small.
constexpr std::int64_t short_step = 64;
constexpr std::int64_t long_step = 2048;
/// With fewer rows for each group, a thread's own table costs more than it saves.
constexpr std::int64_t useful_rows_per_group = 3;
/// Once the groups have proved too many, a thread's own table only has to catch the frequent ones,
/// and is kept small enough for the cache.
constexpr std::int64_t cached_groups = 1 << 15;
constexpr std::size_t spreadable_groups = 64;
/// All threads' own tables together, which groups with many cells or values of any spread reach
/// before their count says so.
constexpr std::size_t most_private_bytes = 256 << 20;

struct worker {
  worker(const plan& of, std::unique_ptr<group_table> own, isa set)
      : planned(of),
        table(std::move(own)),
        room(*table),
        filter(of, set),
        rows(of.rows, set),
        by_indices(of, set),
        spare(set) {
    carried.reserve(of.carried.size());
    for (const int step : of.carried) carried.push_back(&rows[step]);
  }

  void take(const batch& from, std::int64_t first) {
    const auto all = static_cast<int>(std::min<std::int64_t>(vector_rows, from.rows - first));
    read_ahead& ahead = room.keys.ahead;
    ahead.clear();
    for (int k = 0; k < filter.mostly_read(); ++k) from.columns[k].announce(first + all, ahead);
    filter.feed(from, {first, all}, spare, ahead, [&](const row_set& kept) { add(from, kept); });
    ahead.advance(read_ahead::turns);
  }

  /// Comes after the last vector that this thread takes of a batch.
  void leave(const batch& from) {
    filter.drain(from, spare, room.keys.ahead, [&](const row_set& kept) { add(from, kept); });
  }

  void add(const batch& from, const row_set& kept) {
    alignas(cache_line) per_row<group_id> ids;
    const bool located = !routes && by_indices.locate(from, kept, *table, room, ids.data());
    rows.run(kept.count, [&](int place, vec& out) {
      if (!located || !by_indices.is_only_key(place)) from.columns[place].load(kept, out, spare);
    });
    if (routes && frequent != nullptr) {
      route_the_rare(kept.count);
      return;
    }
    if (routes) {
      routes->add(carried, kept.count, room.keys);
      return;
    }
    located ? table->add({ids.data(), kept.count, table->size()}, carried, room)
            : table->add(carried, kept.count, room);
    rows_in_table += kept.count;
  }

  void route_the_rare(int count) {
    std::array<const vec*, plan::most_keys> keys;
    per_row<std::uint8_t> flags;
    frequent->flag(table->groups(), planned.keys_among<const vec*>(carried, keys), count, room.keys,
                   flags.data());
    per_row<row_number> listed;
    if (const int some = gather(list_flagged<0>(flags.data(), count, listed)); some > 0)
      routes->add(gathered_pointers, some, room.keys);
    if (const int some = gather(list_flagged<1>(flags.data(), count, listed)); some > 0) {
      table->add(gathered_pointers, some, room);
      rows_in_table += some;
    }
  }

  int gather(std::span<const row_number> some) {
    gathered.reserve(carried.size());
    while (gathered.size() < carried.size())
      gathered_pointers.push_back(&gathered.emplace_back(spare.set));
    for (int k = 0; k < std::ssize(carried); ++k)
      gathered[k].append(planned.type_of_carried(k).held(), 0, *carried[k], some);
    return static_cast<int>(some.size());
  }

  /// Distinct values weigh as groups do, if there are enough groups for partitions to share them.
  std::int64_t weight() const {
    const std::size_t values = table->size() >= spreadable_groups ? table->distinct_values() : 0;
    return static_cast<std::int64_t>(std::max(table->size(), values));
  }

  /// With nearly a group for each row, it is sure to become too large.
  bool is_full(std::int64_t most) const {
    const std::int64_t groups = weight();
    return groups > most || (groups > cached_groups && 8 * groups > 7 * rows_in_table);
  }

  void start_table(std::unique_ptr<group_table> empty) {
    table = std::move(empty);
    rows_in_table = 0;
    by_indices.forget();
  }

  const plan& planned;
  std::unique_ptr<group_table> table;
  std::int64_t rows_in_table = 0;
  /// If it is there, rows pass the table by, unless their keys are among the `frequent`.
  std::unique_ptr<router> routes;
  const frequent_keys* frequent = nullptr;
  table_room room;
  row_filter filter;
  evaluator rows;
  dictionary_groups by_indices;
  std::vector<const vec*> carried;
  vec spare;
  std::vector<vec> gathered;
  std::vector<const vec*> gathered_pointers;
};

class scanner final : public batch_scanner {
 public:
  scanner(const cpu& on, const run_options& options, query_state& state)
      : on_(on), state_(state), pause_(options, rows_reported_), workers_(on) {}

  void take(batch next) override {
    for (const column_view& one : next.columns) {
      if (one.gpu() != column_view::on_host) {
        reject("column '{}' is on the device cuda:{}, so the query must run there", one.name(),
               one.gpu());
      }
    }
    waiting_ += next.rows;
    first_vectors_.push_back(first_vectors_.back() + ceil_div(next.rows, vector_rows));
    wave_.push_back(std::move(next));
    if (waiting_ >= wave_rows_per_thread * on_.threads() || wave_.size() >= most_wave_batches) {
      flush();
    } else {
      report(state_.rows_read + waiting_);
    }
  }

  void flush() override { run_wave(std::exchange(waiting_, 0)); }

  void merge() override {
    if (shared_ || need_partitions(own_tables())) {
      empty_tables();
      shared_->seal();
      return;
    }
    std::vector<std::unique_ptr<group_table>> tables;
    for (worker* one : workers_.made()) tables.push_back(std::move(one->table));
    if (tables.empty()) tables.push_back(make_table());
    state_.tables.push_back(merge_in_pairs(on_, std::move(tables)));
  }

 private:
  std::unique_ptr<group_table> make_table() const {
    return state_.make_table(on_.instructions(), map_places_for(expected_rows_));
  }

  std::vector<const group_table*> own_tables() const {
    std::vector<const group_table*> tables;
    for (const worker* one : workers_.made()) tables.push_back(one->table.get());
    return tables;
  }

  void report(std::int64_t rows) {
    rows_reported_ = std::max(rows_reported_, rows);
    pause_();
  }

  template <class Work>
  void as_worker(const Work& work) {
    workers_.use(
        [this] {
          return std::make_unique<worker>(*state_.planned, make_table(), on_.instructions());
        },
        work);
  }

  void run_wave(std::int64_t rows) {
    expected_rows_ = state_.rows_read + (rows >= wave_rows_per_thread ? 8 * rows : rows);
    const std::int64_t vectors = first_vectors_.back();
    for (std::int64_t done = 0; done < vectors;) {
      const std::int64_t step = std::min(step_ * on_.threads(), vectors - done);
      share_out(on_, step, [&](std::int64_t begin, std::int64_t end) {
        as_worker([&](worker& own) { run_vectors(own, done + begin, done + end); });
      });
      done += step;
      vectors_read_ += step;
      routing_ ? deliver() : look_at_tables();
      report(state_.rows_read + (done < vectors ? rows / vectors * done : rows));
    }
    state_.rows_read += rows;
    batches_read_ += std::ssize(wave_);
    wave_.clear();
    first_vectors_.resize(1);
  }

  void run_vectors(worker& own, std::int64_t begin, std::int64_t end) {
    if (routing_ && !own.routes) own.routes = std::make_unique<router>(*state_.planned, *shared_);
    own.frequent = frequent_.get();
    std::size_t at = std::ranges::upper_bound(first_vectors_, begin) - first_vectors_.begin() - 1;
    for (std::int64_t k = begin; k < end; ++k) {
      while (k >= first_vectors_[at + 1]) ++at;
      own.by_indices.enter(wave_[at], batches_read_ + static_cast<std::int64_t>(at));
      own.take(wave_[at], (k - first_vectors_[at]) * vector_rows);
      if (k + 1 == std::min(end, first_vectors_[at + 1])) own.leave(wave_[at]);
    }
  }

  void look_at_tables() {
    if (vectors_read_ < short_step) return;
    const std::vector<worker*> all = workers_.made();
    std::int64_t groups = 0;
    std::int64_t rows = 0;
    for (const worker* one : all) {
      groups += one->weight();
      rows += one->rows_in_table;
    }
    step_ = std::clamp(short_step * rows / (8 * groups + 1), short_step,
                       std::min(2 * step_, long_step));
    const auto is_full = [most = shared_ ? cached_groups : many_groups](const worker* one) {
      return one->is_full(most);
    };
    const bool are_heavy = !shared_ && groups > cached_groups * std::ssize(all) &&
                           state_.account.used() > most_private_bytes;
    if (!are_heavy && std::ranges::none_of(all, is_full)) return;
    routing_ = are_heavy || rows < useful_rows_per_group * groups;
    frequent_ = routing_
                    ? nullptr
                    : frequent_keys::of(*std::ranges::max(own_tables(), {}, &group_table::size));
    empty_tables();
    step_ = short_step;
    routing_ = routing_ || frequent_;
    routing_until_ = (frequent_ ? 8 : 256) * vectors_read_;
  }

  void empty_tables() {
    const std::vector<worker*> all = workers_.made();
    const std::vector<const group_table*> tables = own_tables();
    for_each_unit(on_, all.size(), [&](std::size_t k) { all[k]->table->seal(); });
    if (!shared_) {
      shared_ = std::make_unique<partitions>(
          on_, state_, *std::ranges::max(tables, {}, &group_table::size), pause_);
    }
    shared_->absorb(tables);
    for_each_unit(on_, all.size(), [&](std::size_t k) { all[k]->start_table(make_table()); });
  }

  void deliver() {
    const std::vector<worker*> all = workers_.made();
    for_each_unit(on_, shared_->size(), [&](std::size_t part) {
      as_worker([&](worker& own) {
        for (const worker* sender : all) {
          if (sender->routes) sender->routes->deliver(part, own.room);
        }
      });
    });
    // The data may have changed.
    routing_ = vectors_read_ < routing_until_;
    for (worker* one : all) {
      if (!routing_) one->routes.reset();
    }
  }

  const cpu& on_;
  query_state& state_;
  std::int64_t rows_reported_ = 0;
  check_in pause_;
  per_thread<worker> workers_;
  std::unique_ptr<partitions> shared_;
  std::unique_ptr<frequent_keys> frequent_;
  bool routing_ = false;
  std::int64_t routing_until_ = 0;

  std::vector<batch> wave_;
  std::int64_t waiting_ = 0;
  /// For each batch of the wave, and then its end.
  std::vector<std::int64_t> first_vectors_{0};
  std::int64_t step_ = short_step;
  std::int64_t batches_read_ = 0;
  std::int64_t vectors_read_ = 0;
  std::int64_t expected_rows_ = 0;
};

}  // namespace

bound_plan::bound_plan(const batch_reader& reader, const query& asked)
    : planned(std::make_shared<plan>(asked, [&](const std::string& name) {
        return columns.emplace_back(reader.find(name)).described.type();
      })) {}

std::unique_ptr<batch_scanner> batch_scanner::make(const cpu& on, const run_options& options,
                                                   query_state& state) {
  return std::make_unique<scanner>(on, options, state);
}

void scan_rows(const cpu& on, batch_reader& reader, const bound_plan& bound,
               const run_options& options, query_state& state) {
  scanner all(on, options, state);
  while (std::optional<batch> next = reader.next(bound.columns)) all.take(*std::move(next));
  all.flush();
  all.merge();
}

}  // namespace sheaf::detail
