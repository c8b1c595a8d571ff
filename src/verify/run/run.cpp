#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/verify/run.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>

#include "../queries/checks.hpp"
#include "plan.hpp"
#include "results.hpp"
#include "workers.hpp"

namespace sheaf::verify {
namespace {

/// Runs subjects, and goes on whatever one of them does.
class campaign {
 public:
  campaign(std::vector<subject> functions, std::vector<query_check> queries, const options& how,
           target& on, bool is_own)
      : functions_(std::move(functions)),
        queries_(std::move(queries)),
        how_(how),
        on_(on),
        is_own_(is_own),
        rows_(functions_.size() + queries_.size()),
        done_(rows_.size()) {}

  void run(report& into) {
    // A sweep keeps all threads busy by itself.
    std::vector<std::span<const subject>> quick;
    std::vector<std::span<const subject>> swept;
    for (const std::span<const subject> group : groups()) {
      const bool is_long =
          std::ranges::any_of(group, [&](const subject& one) { return is_swept(one, how_); });
      (is_long ? swept : quick).push_back(group);
    }
    share(quick.size(), [&](const index_source& take) {
      for (std::uint64_t k = 0; take(k);) run_group(quick[k]);
    });
    share(queries_.size(), [&](const index_source& take) {
      for (std::uint64_t k = 0; take(k);) run_query(k);
    });
    for (const std::span<const subject> group : swept) run_group(group);

    for (const std::vector<result>& rows : rows_)
      into.results.insert(into.results.end(), rows.begin(), rows.end());
    into.compiled = compiled_;
  }

 private:
  /// Those that share a kernel: the types and widths of one function.
  std::vector<std::span<const subject>> groups() const {
    std::vector<std::span<const subject>> found;
    for (auto first = functions_.begin(); first != functions_.end();) {
      const auto end = std::find_if(first + 1, functions_.end(), [&](const subject& next) {
        return next.name != first->name || !next.skip.empty() || !first->skip.empty();
      });
      found.emplace_back(first, end);
      first = end;
    }
    return found;
  }

  void run_group(std::span<const subject> group) {
    if (!group[0].skip.empty()) {
      finish(group[0], unmeasured(group[0], status::skipped, group[0].skip));
      return;
    }
    if (try_group(group)) return;
    for (const subject& one : group) try_group({&one, 1});
  }

  /// Returns false if several don't compile together, so that each can be blamed alone.
  bool try_group(std::span<const subject> group) {
    advance(group[0], 0);
    std::vector<launcher> launchers;
    try {
      launchers = on_.prepare(group);
    } catch (const device_error& error) {
      // With a user's source or options, the request is at fault, and else the device.
      if (is_own_ || !how_.build_options.empty()) throw;
      if (group.size() > 1) return false;
      finish(group[0], unmeasured(group[0], status::fail, error.what()));
      return true;
    }
    for (std::size_t k = 0; k < group.size(); ++k) {
      if (how_.compile_only) {
        compiled_ += std::ssize(group[k].widths);
        finish(group[k], unmeasured(group[k], status::skipped, "compiled, and not run"));
      } else {
        finish(group[k], measured(group[k], launchers[k]));
      }
    }
    return true;
  }

  std::vector<result> measured(const subject& function, const launcher& launch) {
    const auto tell = [&](double part) { advance(function, part); };
    std::vector<result> rows;
    for (subject rest = function; !rest.widths.empty();) {
      std::vector<result> more;
      try {
        more = results_of(rest, measure_subject(rest, launch, how_, tell), launch, how_);
      } catch (const breakdown& broken) {
        more = {result_of(rest, broken, how_)};
      } catch (const device_error& error) {
        more = unmeasured(rest, status::fail, error.what());
      }
      for (const result& row : more) std::erase(rest.widths, row.width);
      rows.insert(rows.end(), more.begin(), more.end());
    }
    std::ranges::sort(rows, {}, &result::width);
    return rows;
  }

  void run_query(std::size_t k) {
    const std::size_t place = functions_.size() + k;
    advance(place, queries_[k].name, 0);
    rows_[place] = {check_query(queries_[k], how_, on_)};
    advance(place, queries_[k].name, 1);
  }

  void finish(const subject& function, std::vector<result> rows) {
    rows_[&function - functions_.data()] = std::move(rows);
    advance(function, 1);
  }

  void advance(const subject& function, double part) {
    advance(&function - functions_.data(),
            function.name + " " + std::string(about(function.type).name), part);
  }

  void advance(std::size_t place, std::string_view running, double part) {
    if (!how_.progress) return;
    const std::scoped_lock lock(mutex_);
    done_[place] = part;
    how_.progress(std::reduce(done_.begin(), done_.end()) / static_cast<double>(done_.size()),
                  running);
  }

  const std::vector<subject> functions_;
  const std::vector<query_check> queries_;
  const options& how_;
  target& on_;
  bool is_own_;
  std::vector<std::vector<result>> rows_;
  std::atomic<std::int64_t> compiled_ = 0;
  std::mutex mutex_;
  std::vector<double> done_;
};

/// `request` is null if there are only queries.
report run_request(const auto* request, const std::vector<query_check>& queries, const options& how,
                   const description* own) {
  const detail::default_float_mode mode;
  const auto start = std::chrono::steady_clock::now();
  check_options(how);
  target on(how, own);
  report made{.device = on.traits().id,
              .device_name = on.traits().name,
              .driver = on.traits().driver,
              .seed = how.seed,
              .samples = how.samples};
  campaign(request != nullptr ? plan(*request, how, on) : std::vector<subject>{}, queries, how, on,
           own != nullptr)
      .run(made);
  made.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return made;
}

}  // namespace

report run(const builtins& chosen, const options& how) {
  const selection parts = select(chosen, how);
  return run_request(parts.table ? &*parts.table : nullptr, parts.queries, how, nullptr);
}

report run(const description& own, const options& how) { return run_request(&own, {}, how, &own); }

}  // namespace sheaf::verify
