#pragma once

#include <sheaf/cpu/float_mode.hpp>
#include <sheaf/cpu/for_each.hpp>
#include <sheaf/cpu/lease.hpp>
#include <sheaf/query/query.hpp>

#include <memory>
#include <thread>
#include <vector>

namespace sheaf::detail {

/// Runs `work(k)` for each k below `units`, on threads if that pays.
template <class Work>
void for_each_unit(const cpu& on, std::size_t units, const Work& work) {
  share_out(on, static_cast<std::int64_t>(units), [&work](std::size_t begin, std::size_t end) {
    const default_float_mode mode;
    for (std::size_t k = begin; k < end; ++k) work(k);
  });
}

/// Lets the caller stop a long job. Any thread may call it, and it acts on the one that made it.
class check_in {
 public:
  check_in(const run_options& options, const std::int64_t& rows) : options_(options), rows_(rows) {}

  void operator()() const {
    if (options_.progress && std::this_thread::get_id() == caller_) options_.progress(rows_);
  }

 private:
  const run_options& options_;
  const std::int64_t& rows_;
  std::thread::id caller_ = std::this_thread::get_id();
};

/// One `T` for each thread that comes to need one.
template <class T>
class per_thread {
 public:
  explicit per_thread(const cpu& on) : all_(on.threads()), leases_(on.threads()) {}

  /// Runs `work(own)`, after `make()` has given a unique_ptr if this is the first use.
  template <class Make, class Work>
  void use(const Make& make, const Work& work) {
    const default_float_mode mode;
    const lease own(leases_.data(), static_cast<int>(leases_.size()));
    std::unique_ptr<T>& mine = all_[own.index()];
    if (!mine) mine = make();
    work(*mine);
  }

  /// Those that have been made. No thread may be using one.
  std::vector<T*> made() const {
    std::vector<T*> some;
    for (const std::unique_ptr<T>& one : all_) {
      if (one) some.push_back(one.get());
    }
    return some;
  }

 private:
  std::vector<std::unique_ptr<T>> all_;
  std::vector<lease::record> leases_;
};

}  // namespace sheaf::detail
