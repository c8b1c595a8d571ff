// Reducers that apply another one to each element of an array.
#pragma once

#include <sheaf/index/range.hpp>
#include <sheaf/reduce/reducer_checks.hpp>
#include <sheaf/reduce/reducers/arithmetic.hpp>
#include <sheaf/reduce/scratch.hpp>

#include <array>
#include <span>
#include <vector>

namespace sheaf {
namespace detail {

/// `Length` is std::dynamic_extent where it is known only at run time.
template <class Element, std::size_t Length>
class elementwise : public vetted_if_all<Element> {
  static constexpr bool fixed = Length != std::dynamic_extent;
  using cell = value_t<Element>;

  template <class T, class Dynamic>
  using array = std::conditional_t<fixed, std::array<T, fixed ? Length : 0>, Dynamic>;

 public:
  using element_reducer = Element;
  using value_type = array<cell, scratch_array<cell>>;
  using item_type = array<item_t<Element>, std::span<const item_t<Element>>>;
  using result_type = array<result_t<Element>, std::vector<result_t<Element>>>;
  static constexpr bool order_independent = detail::order_independent<Element>;
  static constexpr int lanes = lanes_of<Element>;
  // A body usually touches few elements of a longer array, and a join touches them all.
  static constexpr bool large = Length > 4 || detail::large<Element>;

  elementwise() = default;
  constexpr elementwise(Element element, std::size_t length)
      : element_(std::move(element)), length_(length) {
    check_reducer<Element>();
  }

  SHEAF_INLINE const Element& element() const { return element_; }
  SHEAF_INLINE std::size_t length() const { return fixed ? Length : length_; }
  std::size_t accumulator_bytes() const { return length() * detail::accumulator_bytes(element_); }

  SHEAF_INLINE value_type identity() const {
    return generate([this](std::size_t) { return detail::identity(element_); });
  }

  SHEAF_INLINE value_type lift(const item_type& row, std::int64_t index) const {
    check_length(row.size());
    return generate([&](std::size_t j) { return detail::lift(element_, row[j], index); });
  }

  SHEAF_INLINE void absorb(value_type& total, const item_type& row, std::int64_t index) const {
    check_length(row.size());
    const std::size_t n = length();
    for (std::size_t j = 0; j < n; ++j) detail::absorb(element_, total[j], row[j], index);
  }

  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    const std::size_t n = length();
    for (std::size_t j = 0; j < n; ++j) detail::join(element_, left[j], right[j]);
  }

  /// Writes the results to `out`, which spares a run-time length its vector.
  template <class Out>
  SHEAF_INLINE void finish_into(const value_type& total, Out&& out) const {
    for (std::size_t j = 0; j < length(); ++j) out[j] = detail::finish(element_, total[j]);
  }

  SHEAF_INLINE result_type finish(const value_type& total) const {
    result_type result{};
    if constexpr (!fixed) result.resize(length_);
    finish_into(total, result);
    return result;
  }

  template <class Results>
  SHEAF_INLINE value_type resume(const Results& results) const {
    check_length(results.size());
    return generate([&](std::size_t j) { return detail::resume(element_, results[j]); });
  }

  SHEAF_INLINE void check_length(std::size_t given) const {
    if (given != length()) {
      refuse("sheaf::array_of: got ", given, " elements for an array of ", length());
    }
  }

 private:
  template <class Make>
  SHEAF_INLINE value_type generate(const Make& make) const {
    if constexpr (fixed) {
      value_type values;
      for (std::size_t j = 0; j < Length; ++j) values[j] = make(j);
      return values;
    } else {
      return value_type(length_, make);
    }
  }

  Element element_{};
  std::size_t length_ = Length;
};

template <class R>
concept array_reducer = requires { typename R::element_reducer; };

}  // namespace detail

/// `Length` reductions side by side. The body gets a std::array, and so does the caller.
template <std::size_t Length, reducer Element>
constexpr auto array_of(Element element) {
  return detail::elementwise<Element, Length>(std::move(element), Length);
}

/// The same with a run-time length, of at most 2^32. The body gets a std::span, and the caller
/// a std::vector, unless `into` or `onto` names the place.
template <detail::integer Length, reducer Element>
auto array_of(Length length, Element element) {
  if (!detail::fits<std::int64_t>(length) || static_cast<std::uint64_t>(length) > 1ULL << 32) {
    detail::refuse("sheaf::array_of: length ", +length, " is not from 0 to 2^32");
  }
  return detail::elementwise<Element, std::dynamic_extent>(std::move(element),
                                                           static_cast<std::size_t>(length));
}

template <class T, std::size_t Length>
struct sum<std::array<T, Length>> : detail::elementwise<sum<T>, Length> {};

}  // namespace sheaf
