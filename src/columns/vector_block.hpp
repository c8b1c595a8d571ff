#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

namespace sheaf::detail {

/// A handful of vectors fit the first-level cache.
inline constexpr int vector_rows = 1024;

template <class T>
using per_row = std::array<T, vector_rows>;
/// A row's place in its vector.
using row_number = std::uint16_t;

inline constexpr per_row<std::int64_t> zero_rows{};
inline constexpr auto one_rows = [] {
  per_row<std::int64_t> ones{};
  ones.fill(1);
  return ones;
}();
inline constexpr auto all_rows = [] {
  per_row<row_number> rows{};
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}();

/// Memory for a vector of rows, aligned and not cleared. Each thread keeps a few blocks that it has
/// freed, since the heap would take a third of a small query's time.
class vector_block {
 public:
  vector_block() = default;
  explicit vector_block(std::size_t row_bytes);
  vector_block(vector_block&& other) noexcept { swap(other); }
  vector_block& operator=(vector_block&& other) noexcept {
    swap(other);
    return *this;
  }
  ~vector_block() {
    if (data_ != nullptr) release();
  }

  void* get() const { return data_; }

 private:
  void release() noexcept;
  void swap(vector_block& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(row_bytes_, other.row_bytes_);
  }

  void* data_ = nullptr;
  std::size_t row_bytes_ = 0;
};

}  // namespace sheaf::detail
