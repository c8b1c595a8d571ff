#pragma once

#include <sheaf/index/annotations.hpp>
#include <sheaf/index/refuse.hpp>

#include <compare>
#include <concepts>
#include <cstdint>
#include <span>  // The lightest header with the iterator tags and the range opt-ins.
#include <type_traits>

namespace sheaf {
namespace detail {

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(std::int64_t);

/// An integer, or an unscoped enumerator such as `enum { N = 10 }`.
template <class T>
concept bound = integer<T> || (std::is_enum_v<T> && std::convertible_to<T, std::int64_t>);

template <class To, class From>
SHEAF_INLINE constexpr bool fits(From value) {
  const auto converted = static_cast<To>(value);
  return static_cast<From>(converted) == value && (converted > To{}) == (value > From{});
}

template <class To, class From>
SHEAF_INLINE constexpr To checked(const char* what, From value) {
  static_assert(bound<From>, "sheaf: the bounds and the step of a range must be integers.");
  if (!fits<To>(+value)) {
    refuse(what, " ", +value, " does not fit ", std::is_signed_v<To> ? "int" : "uint",
           8 * sizeof(To), "_t");
  }
  return static_cast<To>(value);
}

template <class T>
using index_of = std::conditional_t<integer<T>, T, std::int64_t>;

// The usual conversions would turn range(-5, v.size()) into a range that starts near 2^64.
template <class A, class B>
using common_index =
    std::conditional_t<std::is_signed_v<index_of<A>> == std::is_signed_v<index_of<B>>,
                       std::common_type_t<index_of<A>, index_of<B>>, std::int64_t>;

/// first + position * step. Unsigned arithmetic is right even where the product alone overflows.
template <class Index>
SHEAF_INLINE constexpr Index index_at(Index first, std::int64_t step, std::int64_t position) {
  return static_cast<Index>(
      static_cast<std::uint64_t>(first) +
      (static_cast<std::uint64_t>(step) * static_cast<std::uint64_t>(position)));
}

/// How far a range reaches, which is 0 if it runs the wrong way, and how far each step goes.
struct span_of {
  template <class Index>
  SHEAF_INLINE constexpr span_of(Index begin, Index end, std::int64_t step) {
    if (step == 0) refuse("sheaf::range: step 0 never gets from ", +begin, " to ", +end);
    const bool up = step > 0;
    const Index low = up ? begin : end;
    const Index high = up ? end : begin;
    if (low < high) distance = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
    stride = up ? static_cast<std::uint64_t>(step) : 0 - static_cast<std::uint64_t>(step);
  }

  std::uint64_t distance = 0;
  std::uint64_t stride = 0;
};

}  // namespace detail

/// The integers from `begin` up to, or down to, `end`, which is left out. It is a random-access
/// view and the index space of a parallel loop. A range that runs the wrong way is empty.
/// Throws std::invalid_argument for step 0 and for more than 2^63 - 1 items.
template <class Index = std::int64_t>
class range {
  static_assert(detail::integer<Index>, "sheaf: the index of a range must be an integer type.");

 public:
  using index_type = Index;
  static constexpr int rank = 1;

  class iterator {
   public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = Index;
    using difference_type = std::int64_t;
    using reference = Index;
    using pointer = void;

    iterator() = default;

    SHEAF_FN constexpr Index operator*() const { return (*this)[0]; }
    SHEAF_FN constexpr Index operator[](difference_type n) const {
      return detail::index_at(first_, step_, position_ + n);
    }
    SHEAF_FN constexpr iterator& operator+=(difference_type n) {
      position_ += n;
      return *this;
    }
    SHEAF_FN constexpr iterator& operator-=(difference_type n) { return *this += -n; }
    SHEAF_FN constexpr iterator& operator++() { return *this += 1; }
    SHEAF_FN constexpr iterator& operator--() { return *this -= 1; }
    SHEAF_FN constexpr iterator operator++(int) { return {first_, step_, position_++}; }
    SHEAF_FN constexpr iterator operator--(int) { return {first_, step_, position_--}; }

    SHEAF_FN friend constexpr iterator operator+(iterator i, difference_type n) { return i += n; }
    SHEAF_FN friend constexpr iterator operator+(difference_type n, iterator i) { return i += n; }
    SHEAF_FN friend constexpr iterator operator-(iterator i, difference_type n) { return i -= n; }
    SHEAF_FN friend constexpr difference_type operator-(iterator a, iterator b) {
      return a.position_ - b.position_;
    }
    SHEAF_FN friend constexpr bool operator==(iterator a, iterator b) {
      return a.position_ == b.position_;
    }
    SHEAF_FN friend constexpr std::strong_ordering operator<=>(iterator a, iterator b) {
      return a.position_ <=> b.position_;
    }

   private:
    friend range;
    SHEAF_FN constexpr iterator(Index first, std::int64_t step, std::int64_t position)
        : first_(first), step_(step), position_(position) {}

    // Counting positions, not indices, lets the last index be the type's largest value.
    Index first_{};
    std::int64_t step_ = 1;
    std::int64_t position_ = 0;
  };

  range() = default;

  template <class Size>
    requires std::convertible_to<Size, std::int64_t>
  SHEAF_FN constexpr explicit range(Size size) : range(0, size) {}

  template <class Begin, class End, class Step = int>
  SHEAF_FN constexpr range(Begin begin, End end, Step step = 1)
      : first_(detail::checked<Index>("sheaf::range: begin", begin)),
        step_(detail::checked<std::int64_t>("sheaf::range: step", step)),
        size_(count(first_, detail::checked<Index>("sheaf::range: end", end), step_)) {}

  SHEAF_FN constexpr iterator begin() const { return {first_, step_, 0}; }
  SHEAF_FN constexpr iterator end() const { return {first_, step_, size_}; }
  SHEAF_FN constexpr std::int64_t size() const { return size_; }
  SHEAF_FN constexpr bool empty() const { return size_ == 0; }
  SHEAF_FN constexpr std::int64_t step() const { return step_; }
  SHEAF_FN constexpr Index operator[](std::int64_t position) const { return begin()[position]; }
  SHEAF_FN constexpr Index front() const { return first_; }
  SHEAF_FN constexpr Index back() const { return (*this)[size_ - 1]; }

  /// A range is its own only axis, so that loops treat it as they treat an md_range.
  SHEAF_FN constexpr const range& axis(int /*dimension*/) const { return *this; }

 private:
  SHEAF_FN static constexpr std::int64_t count(Index begin, Index end, std::int64_t step) {
    const detail::span_of span(begin, end, step);
    if (span.distance == 0) return 0;
    return detail::checked<std::int64_t>("sheaf::range: the item count",
                                         ((span.distance - 1) / span.stride) + 1);
  }

  Index first_{};
  std::int64_t step_ = 1;
  std::int64_t size_ = 0;
};

template <class Size>
  requires std::convertible_to<Size, std::int64_t>
range(Size) -> range<detail::index_of<Size>>;
template <class Begin, class End>
range(Begin, End) -> range<detail::common_index<Begin, End>>;
template <class Begin, class End, class Step>
range(Begin, End, Step) -> range<detail::common_index<Begin, End>>;

}  // namespace sheaf

template <class Index>
inline constexpr bool std::ranges::enable_view<sheaf::range<Index>> = true;
template <class Index>
inline constexpr bool std::ranges::enable_borrowed_range<sheaf::range<Index>> = true;
