// Arrays that grow with the groups, and the limit on them all.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../columns/pages.hpp"

namespace sheaf::detail {

class budget {
 public:
  explicit budget(std::int64_t limit);
  /// Throws memory_limit_error.
  void take(std::size_t bytes);
  void give_back(std::size_t bytes) { used_ -= static_cast<std::int64_t>(bytes); }
  std::size_t used() const { return used_; }

  page_slices slices;

 private:
  std::int64_t limit_;
  std::atomic<std::int64_t> used_ = 0;
};

/// Zeroed memory. Large blocks grow without a copy, and take pages only as they are touched.
class zeroed_bytes {
 public:
  explicit zeroed_bytes(budget& account) : account_(&account) {}
  zeroed_bytes(zeroed_bytes&& other) noexcept : account_(other.account_) { swap(other); }
  zeroed_bytes& operator=(zeroed_bytes other) noexcept {
    swap(other);
    return *this;
  }
  ~zeroed_bytes();

  void* data() const { return data_; }
  std::size_t size() const { return size_; }
  budget& account() const { return *account_; }
  /// To at least this size.
  void grow(std::size_t bytes);
  /// For an empty block, of which few parts will be touched. It must not grow afterwards.
  void make_sparse(std::size_t bytes);

 private:
  void release();
  void swap(zeroed_bytes& other) noexcept {
    std::swap(sliced_, other.sliced_);
    std::swap(sparse_, other.sparse_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(account_, other.account_);
  }

  budget* account_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
  bool sliced_ = false;
  bool sparse_ = false;
};

template <class T>
class zeroed_array {
 public:
  explicit zeroed_array(budget& account) : bytes_(account) {}
  zeroed_array(budget& account, std::size_t count, bool sparse = false) : bytes_(account) {
    if (sparse) bytes_.make_sparse(count * sizeof(T));
    cover(count);
  }

  T* data() const { return static_cast<T*>(bytes_.data()); }
  T& operator[](std::size_t k) const { return data()[k]; }
  std::size_t capacity() const { return bytes_.size() / sizeof(T); }
  budget& account() const { return bytes_.account(); }
  /// What is past the end counts as zero too.
  T get(std::size_t k) const { return k < capacity() ? data()[k] : T{}; }

  T* cover(std::size_t count) {
    if (count > capacity()) bytes_.grow(count * sizeof(T));
    return data();
  }

 private:
  zeroed_bytes bytes_;
};

}  // namespace sheaf::detail
