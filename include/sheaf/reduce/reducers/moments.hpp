#pragma once

#include <sheaf/reduce/reducer.hpp>

namespace sheaf {

/// The result of `moments`. What too few items leave undefined is NaN.
struct statistics {
  std::int64_t count = 0;
  double mean = std::numeric_limits<double>::quiet_NaN();
  double variance = std::numeric_limits<double>::quiet_NaN();
  double deviation = std::numeric_limits<double>::quiet_NaN();
  double squares = 0;  ///< The sum of squared distances from the mean.
};

namespace detail {

struct moment_state {
  double count;
  double mean;
  // What rounding took from the mean. Without it, data with a large offset loses a digit of its
  // variance for each digit of the offset.
  double mean_error;
  double squares;
};

}  // namespace detail

/// Count, mean, variance and standard deviation in one pass, computed in double.
template <class T>
class moments : public detail::vetted {
  static_assert(detail::number<T> && sizeof(T) <= sizeof(double),
                "sheaf: moments takes integers, floats and doubles.");

 public:
  using value_type = detail::moment_state;
  using item_type = T;
  static constexpr bool commutative = true;

  moments() = default;
  /// The variance divides by `count - ddof`. The default is 1, for a sample.
  SHEAF_FN constexpr explicit moments(int ddof) : ddof_(ddof) {}
  SHEAF_FN constexpr int ddof() const { return ddof_; }

  SHEAF_INLINE value_type identity() const { return {0, 0, 0, 0}; }

  SHEAF_INLINE value_type lift(T item, std::int64_t /*index*/) const {
    // The compiler may drop "+ -0.0" from the first joins, but not "+ 0.0".
    return {1, static_cast<double>(item), -0.0, -0.0};
  }

  // The pairwise update of Chan, Golub and LeVeque.
  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    const double count = left.count + right.count;
    const double share = right.count / (count > 1 ? count : 1);
    const double gap = (right.mean - left.mean) + (right.mean_error - left.mean_error);
    const double pull = gap * share;
    const double shift = pull + left.mean_error;
    const double mean = left.mean + shift;
    left = {count, mean, shift - (mean - left.mean),
            (left.squares + right.squares) + (pull * (gap * left.count))};
  }

  SHEAF_INLINE statistics finish(const value_type& state) const {
    statistics result{.count = static_cast<std::int64_t>(state.count)};
    if (result.count == 0) return result;
    result.mean = detail::canonical(state.mean + state.mean_error);
    // Adding "mean - mean" makes a lone item that is not finite spoil the squares too.
    result.squares = detail::canonical(state.squares + (state.mean - state.mean));
    if (result.count > ddof_) {
      result.variance = detail::canonical(result.squares / (state.count - ddof_));
      result.deviation = detail::canonical(__builtin_sqrt(result.variance));
    }
    return result;
  }

  SHEAF_INLINE value_type resume(const statistics& result) const {
    if (result.count == 0) return identity();
    return {static_cast<double>(result.count), result.mean, 0, result.squares};
  }

 private:
  int ddof_ = 1;
};

}  // namespace sheaf
