// What a group does together on the CPU. Its items meet once, and one of them does the work for
// all, with the vector code of a flat call.
#pragma once

#include <sheaf/cpu/backend.hpp>
#include <sheaf/simt/thread.hpp>

namespace sheaf::detail {

/// Calls `work(values)` once for the group, and gives each item its element back.
template <class T, class Work>
[[gnu::noinline]] T work_together(const thread& t, T own, source_line at, const Work& work) {
  const auto settle = [&](void* const* slots) {
    const scratch<T, 2048> values(t.size);
    for (int k = 0; k < t.size; ++k) values[k] = *static_cast<T*>(slots[k]);
    work(values.data());
    for (int k = 0; k < t.size; ++k) *static_cast<T*>(slots[k]) = values[k];
  };
  const gathering erased(settle);
  static char which_work = 0;  // Tells apart the calls of one line in a template.
  t.host->meet({.kind = meeting_kind::gather,
                .place = at.number,
                .word = reinterpret_cast<std::uintptr_t>(&which_work),
                .slot = &own,
                .settle = &erased});
  return own;
}

/// One thread, and the instructions of the group's own executor.
const cpu& executor_of(const host_kernel& group);

template <class T>
T broadcast_on_cpu(const thread& t, const T& own, int source, source_line at) {
  return work_together(t, own, at, [&](T* values) {
    for (int k = 0; k < t.size; ++k) values[k] = values[source];
  });
}

template <class R>
value_t<R> reduce_on_cpu(const thread& t, const R& r, const value_t<R>& own, source_line at) {
  return work_together(t, own, at, [&](value_t<R>* values) {
    const value_t<R> total =
        run_reduction(executor_of(*t.host), range<>(t.size), r, array_body<value_t<R>>{values});
    for (int k = 0; k < t.size; ++k) values[k] = total;
  });
}

/// A reducer's joins without its `finish`.
template <class R>
struct unfinished : vetted_if_all<R> {
  using value_type = value_t<R>;
  value_type identity() const { return detail::identity(base); }
  SHEAF_INLINE void join(value_type& left, const value_type& right) const {
    detail::join(base, left, right);
  }
  const R& base;
};

template <scan_kind Kind, class R>
value_t<R> scan_on_cpu(const thread& t, const R& r, const value_t<R>& own, source_line at) {
  return work_together(t, own, at, [&](value_t<R>* values) {
    run_scan<Kind>(executor_of(*t.host), range<>(t.size), unfinished<R>{{}, r},
                   array_body<value_t<R>>{values}, values, nullptr);
  });
}

template <class Space, class R, class Body>
value_t<R> nested_reduce_on_cpu(const thread& t, const Space& space, const R& r, const Body& body,
                                source_line at) {
  return work_together(t, detail::identity(r), at, [&](value_t<R>* values) {
    const value_t<R> total = run_reduction(executor_of(*t.host), space, r, body);
    for (int k = 0; k < t.size; ++k) values[k] = total;
  });
}

template <class Space, class Body>
void nested_loop_on_cpu(const thread& t, const Space& space, const Body& body, source_line at) {
  work_together(t, char{}, at, [&](char*) {
    cpu_loop<Space, Body>{executor_of(*t.host).instructions(), space, body}(0, space.size());
  });
}

}  // namespace sheaf::detail
