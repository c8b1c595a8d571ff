#pragma once

#include <sheaf/simt/thread.hpp>

#include <concepts>

namespace sheaf {

/// An array in a group's scratch memory. `sim` and `cpu` check each index.
template <class T>
class scratch_span {
 public:
  SHEAF_INLINE scratch_span(detail::host_kernel* host, T* data, std::int64_t count)
      : host_(host), data_(data), count_(count) {}

  SHEAF_INLINE T& operator[](std::integral auto index) const {
    detail::primitives::check_index(host_, "scratch overrun: element",
                                    static_cast<std::int64_t>(index), count_);
    return data_[index];
  }
  SHEAF_INLINE std::int64_t size() const { return count_; }
  SHEAF_INLINE T* data() const { return data_; }
  SHEAF_INLINE T* begin() const { return data_; }
  SHEAF_INLINE T* end() const { return data_ + count_; }

 private:
  detail::host_kernel* host_;
  T* data_;
  std::int64_t count_;
};

}  // namespace sheaf
