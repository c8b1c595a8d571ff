#include "vector_block.hpp"

#include <new>

namespace sheaf::detail {
namespace {

constexpr std::align_val_t line{64};

struct shelf {
  std::array<void*, 32> blocks;
  std::size_t count;
};

/// For rows of 1, 8 and 16 bytes. They need no destructor, so a later one may still free blocks.
constinit thread_local std::array<shelf, 3> shelves{};
constinit thread_local bool closed = false;

struct shelf_keeper {
  shelf_keeper() = default;
  shelf_keeper(const shelf_keeper&) = delete;
  shelf_keeper& operator=(const shelf_keeper&) = delete;
  ~shelf_keeper() {
    closed = true;
    for (shelf& one : shelves) {
      while (one.count > 0) operator delete(one.blocks[--one.count], line);
    }
  }
};

shelf* shelf_for(std::size_t row_bytes) {
  if (closed || row_bytes > 16) return nullptr;
  static thread_local const shelf_keeper keeper;
  return &shelves[row_bytes / 8];
}

}  // namespace

vector_block::vector_block(std::size_t row_bytes) : row_bytes_(row_bytes) {
  shelf* const from = shelf_for(row_bytes);
  data_ = from != nullptr && from->count > 0 ? from->blocks[--from->count]
                                             : operator new(row_bytes * vector_rows, line);
}

void vector_block::release() noexcept {
  shelf* const to = shelf_for(row_bytes_);
  if (to != nullptr && to->count < to->blocks.size()) {
    to->blocks[to->count++] = data_;
  } else {
    operator delete(data_, line);
  }
}

}  // namespace sheaf::detail
