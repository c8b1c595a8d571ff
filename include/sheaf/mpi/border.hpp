// Which border serves which reducer. All have the members of `lane_border`.
#pragma once

#include <sheaf/cpu/fold/fused_fold.hpp>
#include <sheaf/mpi/lane_border.hpp>
#include <sheaf/reduce/lanes.hpp>

namespace sheaf::detail::across {

/// Where order is free, any leaves come to one value.
template <class R>
class total_border {
  using value = value_t<R>;

 public:
  total_border(const R& r, isa set, std::int64_t /*begin*/, std::int64_t /*count*/)
      : reducer_(r), set_(set) {}

  template <class Leaf>
  void take_leaves(std::int64_t count, const Leaf& leaf) {
    value& all = total();
    for (std::int64_t k = 0; k < count; ++k) detail::join(reducer_, all, leaf(k));
  }
  template <class Lane>
  void take_subtree(std::int64_t /*leaves*/, int lanes, const Lane& lane) {
    take_leaves(lanes, [&lane](std::int64_t l) { return lane(static_cast<int>(l)); });
  }
  void take_partial(std::int64_t /*leaves*/, value& from) {
    if (total_) return join_large(set_, reducer_, *total_, from);
    total_.emplace(std::move(from));
  }

  void write(message& out) const {
    if (total_) return put_value(reducer_, out, *total_);
    put_value(reducer_, out, detail::identity(reducer_));
  }
  void read(std::string_view& bytes, std::int64_t count) {
    value next = get_value(reducer_, bytes);
    take_partial(count, next);
  }
  value close() { return std::move(total()); }

 private:
  value& total() { return total_ ? *total_ : total_.emplace(detail::identity(reducer_)); }

  const R& reducer_;
  isa set_;
  /// The first value is taken as it is, which spares a join of large ones.
  std::optional<value> total_;
};

template <class R, int Imposed>
constexpr auto choose_border();

/// `Imposed` is the lane count that `with_lanes` put on an enclosing `fuse`, or 0.
template <class R, int Imposed = 0>
using border_for = typename decltype(choose_border<R, Imposed>())::type;

/// Gives each part its own border, and so its own order.
template <class R, int Imposed, class Sequence>
class fused_border;

template <class R, int Imposed, std::size_t... K>
class fused_border<R, Imposed, std::index_sequence<K...>>
    : nth<K, border_for<std::tuple_element_t<K, typename R::part_types>, Imposed>>... {
  template <std::size_t J>
  using part_reducer = std::tuple_element_t<J, typename R::part_types>;
  template <std::size_t J>
  using base = nth<J, border_for<part_reducer<J>, Imposed>>;

 public:
  fused_border(const R& r, isa set, std::int64_t begin, std::int64_t count)
      : base<K>{{std::get<K>(r.parts), set, begin, count}}... {}

  template <class Leaf>
  void take_leaves(std::int64_t count, const Leaf& leaf) {
    (base<K>::held.take_leaves(count, share<K, Leaf>{leaf}), ...);
  }
  /// Where lanes are mixed, a part fills only as many as it has.
  template <class Lane>
  void take_subtree(std::int64_t leaves, int lanes, const Lane& lane) {
    constexpr bool mixed = Imposed == 0 && mixed_lanes<R>;
    (base<K>::held.take_subtree(leaves, mixed ? common_lanes<part_reducer<K>> : lanes,
                                share<K, Lane>{lane}),
     ...);
  }
  template <class Partial>
  void take_partial(std::int64_t leaves, Partial& from) {
    (base<K>::held.take_partial(leaves, std::get<K>(from)), ...);
  }

  void write(message& out) const { (base<K>::held.write(out), ...); }
  void read(std::string_view& bytes, std::int64_t count) {
    (base<K>::held.read(bytes, count), ...);
  }
  value_t<R> close() { return {base<K>::held.close()...}; }

 private:
  template <std::size_t J, class Whole>
  struct share {
    template <class Index>
    SHEAF_ALWAYS_INLINE auto operator()(Index k) const {
      return std::get<J>(whole(k));
    }
    Whole whole;
  };
};

template <class R, int Imposed>
constexpr auto choose_border() {
  constexpr int lanes = Imposed != 0 ? Imposed : lanes_of<R>;
  if constexpr (order_independent<R>) {
    return std::type_identity<total_border<R>>{};
  } else if constexpr (fused<R> && !large<R>) {
    constexpr bool chosen = Imposed != 0 || requires { R::chosen_lanes; };
    using parts = std::make_index_sequence<std::tuple_size_v<value_t<R>>>;
    return std::type_identity<fused_border<R, chosen ? lanes : 0, parts>>{};
  } else {
    return std::type_identity<lane_border<R, lanes>>{};
  }
}

}  // namespace sheaf::detail::across
