// A launch adds the rows that fit the table's layout, and spills the others. If the table was full,
// it grows. If many rows broke a guess, it goes to the host and a new one is laid out. Those rows
// are then tried again, and the CPU's engine takes what is left.
#include "run.hpp"
#include "scan_text.hpp"
#include "spills.hpp"
#include "stager.hpp"
#include "survey.hpp"
#include "table_reader.hpp"

namespace sheaf::detail {
namespace {

/// The host takes up to one row in so many without a new layout.
constexpr std::int64_t tolerated_share = 4096;
/// The numbering of texts starts again once they far outnumber the groups, or those of rows that
/// are dropped or aren't extremes would make memory follow the rows.
constexpr std::size_t most_spare_texts = 1 << 17;
/// A set of distinct values goes to the host instead of growing past this.
constexpr std::size_t most_pair_entries = 1 << 24;
constexpr std::int64_t run_sample_rows = 256;
/// A block's rows should outweigh clearing and merging its table.
constexpr std::int64_t least_rows_per_entry = 4;

/// One from each stretch, at a place that follows no period of the data.
std::vector<std::int64_t> spread_over(std::int64_t rows) {
  const std::int64_t count = std::min<std::int64_t>(rows, survey::sample_rows);
  std::vector<std::int64_t> picked(count);
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t first = rows * k / count;
    const auto jitter = static_cast<std::int64_t>((k * k * 0x9E3779B97F4A7C15U) >> 33);
    picked[k] = first + (jitter % ((rows * (k + 1) / count) - first));
  }
  return picked;
}

class device_scan {
 public:
  device_scan(const device& on, workspace& opened, const run_options& options, query_state& state)
      : host_(on.host),
        on_(opened),
        gpu_(on.workspaces().gpu),
        state_(state),
        planned_(*state.planned),
        pause_(options, rows_done_),
        stager_(std::make_unique<stager>(host_, planned_, on_, state.account)),
        survey_(*state.planned, host_.instructions()),
        spills_(on_),
        reader_(host_, state, pause_) {
    survey_.broad = planned_.has_broad_literal;
  }

  void run(batch_reader& reader, std::span<const wanted_column> columns) {
    chunk_reader chunks(reader, columns, planned_, on_, gpu_);
    // The launch may read memory that the chunk holds.
    staged_chunk running;
    const std::unique_ptr<jit::device, void (*)(jit::device*)> settled(on_.device.get(),
                                                                       wait_quietly);
    for (chunk next = chunks.next(pause_); next.rows > 0; next = chunks.next(pause_)) {
      if (stager_->texts.largest() > most_spare_texts + (2 * reader_.groups())) {
        complete(std::exchange(running, {}));
        drain();
        stager_ = std::make_unique<stager>(host_, planned_, on_, state_.account);
      }
      staged_chunk staged = stager_->stage(std::move(next));
      complete(running);
      running = std::move(staged);
      start(running);
    }
    complete(running);
    drain();
    if (host_rows_) host_rows_->merge();
    reader_.finish();
    on_.report.rows = state_.rows_read = rows_done_;
    pause_();
  }

 private:
  static void wait_quietly(jit::device* device) {
    try {
      device->wait();
    } catch (const device_error&) {  // NOLINT(bugprone-empty-catch): a read has reported it.
    }
  }

  void start(const staged_chunk& staged) {
    const bool first = rows_done_ == 0;
    if (first) {
      form_ = staged.form;
      survey_.add(staged.rows.on_host(on_, spread_over(staged.rows.rows)), staged.rows.rows, true);
    } else if (!form_.covers(staged.form)) {
      // Other columns are likely to follow, and each change means a new kernel.
      drain();
      form_ = {std::vector(form_.nullable.size(), true), form_.strided || staged.form.strided};
    }
    if (!table_) lay_out(staged.rows);
    staged.memory->receive();
    launch(staged, false);
  }

  bool has_runs(const chunk& rows) {
    std::vector<std::int64_t> neighbours(std::min(rows.rows, run_sample_rows));
    std::iota(neighbours.begin(), neighbours.end(), (rows.rows - std::ssize(neighbours)) / 2);
    survey nearby(planned_.of, host_.instructions());
    nearby.add(rows.on_host(on_, neighbours), rows.rows, true);
    return nearby.guess(stager_->texts).groups <= run_sample_rows / 2;
  }

  void lay_out(const chunk& rows) {
    guessed_ = survey_.guess(stager_->texts);
    guessed_.runs = guessed_.groups > 4 * run_sample_rows && has_runs(rows);
    text_ = std::make_unique<scan_text>(
        scan_text::write(planned_, guessed_, form_, on_.limits, state_.strategy));
    kernel_ = &on_.kernel(text_->whole(), "sheaf_scan");
    on_.report.strategies.push_back(text_->layout.strategy());
    groups_ = std::max<std::size_t>(groups_, guessed_.groups);
    table_ = device_table::of_groups(on_, state_.account, text_->layout, groups_);
    make_pairs(std::max(pair_entries_, device_table::entries_for(
                                           std::min<std::size_t>(guessed_.rows, 4096 + groups_))),
               rows);
  }

  void make_pairs(std::size_t entries, const chunk& rows) {
    pairs_.reset();
    const auto counts = [this](int cell) {
      return planned_.of.cells[cell].what == cell_plan::keeps::distinct;
    };
    // The host keeps only one value of a group for an extreme, so this set needn't outgrow a chunk.
    const std::size_t at_once =
        std::min<std::size_t>(rows.rows, on_.limits.blocks * on_.limits.group_size) *
        text_->layout.paired.size();
    const std::size_t most =
        std::ranges::any_of(text_->layout.paired, counts)
            ? most_pair_entries
            : device_table::entries_for(std::max<std::size_t>(rows.rows / 8, at_once));
    pair_entries_ = std::min({entries, most, most_pair_entries});
    if (!text_->layout.paired.empty())
      pairs_ = std::make_unique<device_table>(on_, state_.account, pair_entries_,
                                              text_->layout.pair_words(), 0);
  }

  void launch(const staged_chunk& staged, bool resumes) {
    std::vector<std::uint64_t>& words = text_->words;
    std::ranges::copy(staged.places, words.begin());
    const std::span<const std::uint64_t> far = std::span(words).subspan(sheaf_near_words);
    if (!far_block_ || !std::ranges::equal(far, far_words_)) {
      far_words_.assign(far.begin(), far.end());
      far_block_ = on_.upload(far, "the list of literals");
    }

    block_shape shape = text_->layout.shape(on_.limits, *kernel_, groups_);
    const std::int64_t rows = staged.rows.rows;
    const auto step = std::max<std::int64_t>(32, static_cast<std::int64_t>(shape.grid.group_size));
    const auto blocks = static_cast<std::int64_t>(on_.limits.blocks);
    const std::int64_t waves = ceil_div(rows, blocks * sheaf_most_block_rows);
    const std::int64_t share =
        std::max(ceil_div(rows, waves * blocks), least_rows_per_entry * shape.entries);
    const std::int64_t block_rows =
        std::min<std::int64_t>(ceil_div(share, step) * step, sheaf_most_block_rows);
    shape.grid.groups = ceil_div(rows, block_rows);

    sheaf_launch given{table_->entries,
                       pair_entries_,
                       static_cast<std::uint32_t>(rows),
                       static_cast<std::uint32_t>(block_rows),
                       shape.entries,
                       shape.replicas,
                       resumes ? 1U : 0U,
                       {}};
    std::copy_n(words.begin(), sheaf_near_words, std::begin(given.words));
    spills_.clear(rows, resumes);
    kernel_->launch(shape.grid, std::array<jit::argument, 8>{
                                    given, staged.memory->block(), *far_block_, table_->memory(),
                                    (pairs_ ? pairs_ : table_)->memory(), spills_.earlier_flags(),
                                    spills_.record(), spills_.flags()});
    ++on_.report.launches;
  }

  /// Waits for a chunk's launch, and sees to its spills.
  void complete(const staged_chunk& staged) {
    if (staged.rows.rows == 0) return;
    // The spills that the last new layout of this chunk was made for.
    std::int64_t revised_for = INT64_MAX;
    std::int64_t left = INT64_MAX;
    for (spills_.read(); spills_.count() > 0; spills_.read()) {
      pause_();
      const bool advanced = std::exchange(left, spills_.count()) > spills_.count();
      if (!make_room(staged.rows, advanced)) {
        // Some data fits no layout, and each try costs a launch and perhaps a kernel.
        if (spills_.count() > revised_for / 2) settled_until_ = 4 * (rows_done_ + staged.rows.rows);
        revised_for = spills_.count();
        if (rows_done_ < settled_until_ || !revise(staged.rows)) {
          spill_to_host(staged.rows);
          break;
        }
      }
      launch(staged, true);
    }
    rows_done_ += staged.rows.rows;
  }

  /// A table may also refuse keys whose hashes collide, which more room wouldn't mend.
  bool make_room(const chunk& rows, bool advanced) {
    const auto keys_wanted = [this](const device_table& full) -> std::size_t {
      const std::size_t used = full.used();
      return used < full.entries / 4
                 ? 0
                 : std::clamp<std::size_t>(used + spills_.count(), full.entries, 8 * full.entries);
    };
    const std::size_t groups = spills_.any_for(sheaf_groups_full) ? keys_wanted(*table_) : 0;
    if (groups > 0) table_ = table_->grown(text_->layout, groups_ = groups);
    const std::size_t pairs = spills_.any_for(sheaf_pairs_full) ? keys_wanted(*pairs_) : 0;
    const std::size_t pair_entries = pair_entries_;
    if (pairs > 0) {
      reader_.read_pairs(*pairs_, text_->layout, stager_->texts);
      make_pairs(device_table::entries_for(pairs), rows);
    }
    // Threads may fill a set before any of their rows is whole, so to empty it needn't help.
    return groups > 0 || (pairs > 0 && (advanced || pair_entries_ > pair_entries));
  }

  bool revise(const chunk& rows) {
    if (!spills_.any_for(sheaf_outside | sheaf_too_broad) ||
        spills_.count() <= rows.rows / tolerated_share)
      return false;
    survey_.broad = survey_.broad || spills_.any_for(sheaf_too_broad);
    survey_.add(rows.on_host(on_, spills_.sample(survey::sample_rows)), rows_done_ + rows.rows,
                spills_.count() > rows.rows / 2);
    if (!survey_.guess(stager_->texts).differs_from(guessed_)) return false;
    drain();
    lay_out(rows);
    return true;
  }

  void spill_to_host(const chunk& rows) {
    if (!host_rows_) host_rows_ = batch_scanner::make(host_, quiet_, state_);
    spills_.for_each([&](std::span<const std::int64_t> some) {
      for (batch& one : rows.on_host(on_, some)) host_rows_->take(std::move(one));
      host_rows_->flush();
      pause_();
    });
    on_.report.host_rows += spills_.count();
  }

  /// Moves the tables to the host.
  void drain() {
    if (table_) reader_.read_groups(*table_, text_->layout, stager_->texts);
    table_.reset();
    if (pairs_) reader_.read_pairs(*pairs_, text_->layout, stager_->texts);
    pairs_.reset();
  }

  const cpu& host_;
  workspace& on_;
  int gpu_;
  query_state& state_;
  const device_plan planned_;
  std::int64_t rows_done_ = 0;
  const check_in pause_;
  const run_options quiet_{};
  std::unique_ptr<stager> stager_;
  survey survey_;
  spills spills_;
  table_reader reader_;
  std::unique_ptr<batch_scanner> host_rows_;

  input_form form_;
  guesses guessed_;
  std::unique_ptr<scan_text> text_;
  jit::kernel* kernel_ = nullptr;
  std::vector<std::uint64_t> far_words_;
  workspace::block far_block_;
  std::unique_ptr<device_table> table_;
  std::unique_ptr<device_table> pairs_;
  std::int64_t settled_until_ = 0;
  std::size_t groups_ = 0;
  std::size_t pair_entries_ = 0;
};

}  // namespace

void scan_rows(const device& on, batch_reader& reader, const bound_plan& bound,
               const run_options& options, query_state& state) {
  const workspace_pool::lease opened = on.workspaces().take();
  device_scan(on, *opened, options, state).run(reader, bound.columns);
  if (options.report != nullptr) *options.report = std::move(opened->report);
}

std::string describe_on(const device& on, const plan& of) {
  const workspace_pool::lease opened = on.workspaces().take();
  const device_plan planned(of);
  budget account(INT64_MAX);
  survey unseen(of, on.host.instructions());
  unseen.broad = planned.has_broad_literal;
  const scan_text text = scan_text::write(
      planned, unseen.guess(numbered_texts(of, account, on.host.instructions())),
      {std::vector(planned.inputs.size(), true)}, opened->limits, grouping::automatic);
  return fmt::format(
      "{}Kernel for {} ({}), with the strategy {} until the data shows a better one\n{}{}",
      planned.describe(), on.id(), on.workspaces().traits.name, text.layout.strategy(),
      text.layout.constants(false), text.own);
}

}  // namespace sheaf::detail
