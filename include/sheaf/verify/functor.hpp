// Checks a SHEAF_FN functor on any executor.
#pragma once

#include <sheaf/sheaf.hpp>
#include <sheaf/verify/function.hpp>

#include <algorithm>
#include <cstring>

namespace sheaf::verify {
namespace typed {

/// A bool travels as a byte, which may hold the poison.
template <class T>
using stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <class Functor, class R, class... Args>
struct apply_each {
  Functor functor;
  std::array<const std::byte*, 3> arguments;
  std::array<std::byte*, 2> results;

  SHEAF_FN void operator()(std::size_t i) const { at(i, std::index_sequence_for<Args...>{}); }

  template <std::size_t... K>
  SHEAF_FN void at(std::size_t i, std::index_sequence<K...>) const {
    const R value =
        functor(static_cast<Args>(reinterpret_cast<const stored<Args>*>(arguments[K])[i])...);
    if constexpr (std::is_arithmetic_v<R>) {
      put(results[0], i, value);
    } else {
      put(results[0], i, value.first);
      put(results[1], i, value.second);
    }
  }

  template <class T>
  SHEAF_FN static void put(std::byte* array, std::size_t i, T value) {
    reinterpret_cast<stored<T>*>(array)[i] = static_cast<stored<T>>(value);
  }
};

template <class R, class... Args, class Executor, class Functor>
void launch(const Executor& on, const Functor& functor, const batch& calls) {
  const cpu host;
  apply_each<Functor, R, Args...> body{functor, {}, {}};
  // Words, so that each array is aligned for any type.
  std::array<buffer<std::uint64_t>, 5> arrays;
  const auto open = [&](std::size_t k, std::size_t bytes) {
    arrays[k] = buffer<std::uint64_t>((bytes / 8) + 1);
    return std::as_writable_bytes(arrays[k].write(host));
  };
  for (std::size_t k = 0; k < 3; ++k) {
    std::ranges::copy(calls.arguments[k], open(k, calls.arguments[k].size()).begin());
    body.arguments[k] = std::as_bytes(arrays[k].read(on)).data();
  }
  for (std::size_t k = 0; k < 2; ++k) {
    std::ranges::fill(open(3 + k, calls.results[k].size()), calls.poison);
    body.results[k] = std::as_writable_bytes(arrays[3 + k].read_write(on)).data();
  }
  parallel_for(on, range(calls.count), body);
  for (std::size_t k = 0; k < 2; ++k) {
    const auto written = std::as_bytes(arrays[3 + k].read(host));
    std::ranges::copy(written.first(calls.results[k].size()), calls.results[k].begin());
  }
}

}  // namespace typed

/// Runs `functor` through parallel_for, in place of `own.source`. The executor is the device, so
/// `how.device` is ignored. With `like`, the default limit is that of the executor's kind.
template <class Executor, class Functor, class R, class... Args>
report run(const Executor& on, const Functor& functor, const function<R(Args...)>& own,
           options how = {}) {
  description described = own.describe();
  described.sources.clear();
  described.launch = [&](const batch& calls) { typed::launch<R, Args...>(on, functor, calls); };
  how.device = std::same_as<Executor, cuda> ? "cuda" : "cpu";
  return run(described, how);
}

}  // namespace sheaf::verify
