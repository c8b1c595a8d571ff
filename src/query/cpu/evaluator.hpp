#pragma once

#include <functional>
#include <vector>

#include "../../columns/vec.hpp"
#include "../plan/program.hpp"
#include "member_set.hpp"

namespace sheaf::detail {

/// Runs a program over one vector of rows at a time.
class evaluator {
 public:
  evaluator(const program& steps, isa set);

  /// `load(place, out)` brings an input.
  template <class Load>
  void run(int count, const Load& load) {
    for (int k = 0; k < steps_.size(); ++k) {
      const step& one = steps_[k];
      if (one.does == op::input) {
        load(one.place, values_[k]);
      } else if (!fixed_[k] || count > filled_) {
        compute(one, values_[k], count);
      }
    }
    filled_ = std::max(filled_, count);
  }

  const vec& operator[](int number) const { return values_[number]; }

 private:
  void compute(const step& one, vec& out, int count) const;

  const program& steps_;
  std::vector<vec> values_;
  std::map<const step*, member_set> members_;
  /// Steps that are the same in all rows are computed once, for as many rows as have been needed.
  std::vector<bool> fixed_;
  int filled_ = 0;
};

/// The operands of a step, of which those that it lacks are null.
struct operands {
  const vec* a;
  const vec* b;
  const vec* guard;
  int count;
};

/// Arithmetic on whole numbers and conversions to them, in whole_ops.cpp. `out.valid` is set, and
/// they may add nulls. Throws std::overflow_error.
void compute_whole(const step& one, const operands& in, vec& out);

}  // namespace sheaf::detail
