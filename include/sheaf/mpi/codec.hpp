// A reducer's values as bytes. All ranks have the same layout for a type.
#pragma once

#include <sheaf/mpi/message.hpp>
#include <sheaf/reduce/reducers/array.hpp>
#include <sheaf/reduce/reducers/exact_sum.hpp>
#include <sheaf/reduce/reducers/fuse.hpp>

#include <string>

namespace sheaf::detail::across {

/// Has `put(message&, const T&)` and `T get(bytes&)` for each type that can travel.
template <class T>
struct codec {};

template <class T>
using codec_of = codec<std::remove_cv_t<T>>;

template <class T>
concept travels = requires { &codec_of<T>::put; };

template <plain T>
struct codec<T> {
  static void put(message& out, const T& value) { out.put(value); }
  static T get(std::string_view& bytes) { return take<T>(bytes); }
};

/// Most limbs are 0, and are left out.
template <>
struct codec<exact_accumulator> {
  static void put(message& out, const exact_accumulator& value);
  static exact_accumulator get(std::string_view& bytes);
};

template <class Whole, class... Parts>
struct parts_codec {
  static void put(message& out, const Whole& value) {
    std::apply([&out](const Parts&... part) { (codec_of<Parts>::put(out, part), ...); }, value);
  }
  static Whole get(std::string_view& bytes) {
    return Whole{codec_of<Parts>::get(bytes)...};  // Braces evaluate from left to right.
  }
};

template <travels... Parts>
  requires(!plain<std::tuple<Parts...>>)
struct codec<std::tuple<Parts...>> : parts_codec<std::tuple<Parts...>, Parts...> {};

template <travels A, travels B>
  requires(!plain<std::pair<A, B>>)
struct codec<std::pair<A, B>> : parts_codec<std::pair<A, B>, A, B> {};

template <travels T>
  requires(!plain<std::optional<T>>)
struct codec<std::optional<T>> {
  static void put(message& out, const std::optional<T>& value) {
    out.put(value.has_value());
    if (value) codec<T>::put(out, *value);
  }
  static std::optional<T> get(std::string_view& bytes) {
    if (!take<bool>(bytes)) return std::nullopt;
    return codec<T>::get(bytes);
  }
};

template <class C>
concept insertable = requires(C& all, typename C::value_type& one) {
  all.insert(all.end(), std::move(one));
  all.size();
};

template <class C>
  requires(!plain<C> && insertable<C> && travels<typename C::value_type>)
struct codec<C> {
  using element = typename C::value_type;
  static constexpr bool in_bulk = plain<element> && requires(C& all) {
    all.resize(all.size());
    all.data();
    requires std::default_initializable<element>;
  };

  static void put(message& out, const C& all) {
    out.put(std::uint64_t{all.size()});
    if constexpr (in_bulk) {
      out.append(all.data(), all.size() * sizeof(element));
    } else {
      for (const element& one : all) codec_of<element>::put(out, one);
    }
  }

  static C get(std::string_view& bytes) {
    const auto count = take<std::uint64_t>(bytes);
    C all;
    if constexpr (in_bulk) {
      if (count > bytes.size()) refuse_short_message();
      all.resize(count);
      take_array(bytes, all.data(), count);
    } else {
      for (std::uint64_t k = 0; k < count; ++k)
        all.insert(all.end(), codec_of<element>::get(bytes));
    }
    return all;
  }
};

template <class R>
concept packs = requires(const R& r, const typename R::value_type& value, std::string_view bytes) {
  { r.pack(value) } -> std::convertible_to<std::string>;
  { r.unpack(bytes) } -> std::same_as<typename R::value_type>;
};

template <class R>
constexpr bool values_travel() {
  if constexpr (fused<R>) {
    return []<class... Parts>(const std::tuple<Parts...>*) {
      return (values_travel<Parts>() && ...);
    }(static_cast<const typename R::part_types*>(nullptr));
  } else if constexpr (array_reducer<R>) {
    return values_travel<typename R::element_reducer>();
  } else {
    return packs<R> || travels<value_t<R>>;
  }
}

template <class R>
void put_value(const R& r, message& out, const value_t<R>& value) {
  if constexpr (fused<R>) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      (put_value(std::get<K>(r.parts), out, std::get<K>(value)), ...);
    }(std::make_index_sequence<std::tuple_size_v<value_t<R>>>{});
  } else if constexpr (array_reducer<R>) {
    if constexpr (large<typename R::element_reducer>) {
      for (const auto& cell : value) put_value(r.element(), out, cell);
    } else {
      out.append(value.data(), value.size() * sizeof(*value.data()));
    }
  } else if constexpr (!packs<R> || plain<value_t<R>>) {
    codec<value_t<R>>::put(out, value);
  } else if constexpr (has_identity<R>) {
    codec<std::string>::put(out, r.pack(value));
  } else {
    out.put(value.has_value());
    if (value) codec<std::string>::put(out, r.pack(*value));
  }
}

template <class R>
value_t<R> get_value(const R& r, std::string_view& bytes) {
  if constexpr (fused<R>) {
    return std::apply([&](const auto&... part) { return value_t<R>{get_value(part, bytes)...}; },
                      r.parts);
  } else if constexpr (array_reducer<R>) {
    value_t<R> value = r.identity();
    if constexpr (large<typename R::element_reducer>) {
      for (auto& cell : value) cell = get_value(r.element(), bytes);
    } else {
      take_array(bytes, value.data(), value.size());
    }
    return value;
  } else if constexpr (!packs<R> || plain<value_t<R>>) {
    return codec<value_t<R>>::get(bytes);
  } else {
    if constexpr (!has_identity<R>) {
      if (!take<bool>(bytes)) return std::nullopt;
    }
    return r.unpack(codec<std::string>::get(bytes));
  }
}

}  // namespace sheaf::detail::across
