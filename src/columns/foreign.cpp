// Brings a column that lies on a GPU to the host.
#include <numeric>

#include "column_view.hpp"
#include "reject.hpp"

namespace sheaf::detail {
namespace {

using addresses = std::vector<std::uint64_t>;

std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

/// Reads a device's memory into arrays that last as long as it does.
class host_copies {
 public:
  explicit host_copies(foreign_memory& from) : from_(&from) {}

  const std::byte* pieces(const addresses& each, std::size_t width) {
    std::vector<std::byte>& made = arrays_.emplace_back((each.size() * width) + 1);
    from_->fetch(each, width, made.data());
    return made.data();
  }
  const std::byte* bytes(const void* base, std::int64_t first, std::int64_t count) {
    return pieces({address_of(base) + first}, count);
  }
  const std::uint8_t* bit_range(const void* base, std::int64_t first, std::int64_t count) {
    return reinterpret_cast<const std::uint8_t*>(bytes(base, first / 8, (count + 7) / 8));
  }
  const std::uint8_t* bits(const void* base, std::int64_t offset,
                           std::span<const std::int64_t> rows) {
    addresses each(rows.size());
    std::ranges::transform(rows, each.begin(), [=](std::int64_t row) {
      return address_of(base) + ((offset + row) / 8);
    });
    const std::byte* const holders = pieces(each, 1);
    std::vector<std::byte>& packed = arrays_.emplace_back((rows.size() / 8) + 1);
    for (std::size_t j = 0; j < rows.size(); ++j)
      packed[j / 8] |= ((holders[j] >> ((offset + rows[j]) % 8)) & std::byte{1}) << (j % 8);
    return reinterpret_cast<const std::uint8_t*>(packed.data());
  }

  std::vector<const void*> heaps;

 private:
  foreign_memory* from_;
  std::vector<std::vector<std::byte>> arrays_;
};

template <class T>
std::int64_t number_at(const std::byte* array, std::int64_t place) {
  T value{};
  std::memcpy(&value, array + (place * sizeof value), sizeof value);
  return value;
}

}  // namespace

std::optional<column_place> column_view::place_for_kernels() const {
  const layout form = field_->form;
  const std::ptrdiff_t alignment = std::clamp(field_->stored.bytes, 1, 8);
  if (dictionary_ ||
      (form != layout::fixed && form != layout::bits && form != layout::bool_bytes) ||
      address_of(values_) % alignment != 0 || stride_ % alignment != 0) {
    return std::nullopt;
  }
  const std::int64_t bits = form == layout::bits ? 1 : 8 * stride_;
  return column_place{(8 * address_of(values_)) + (offset_ * bits), bits,
                      validity_ != nullptr ? (8 * address_of(validity_)) + offset_ : 0};
}

column_view column_view::fetched(foreign_memory& from, std::span<const std::int64_t> rows) const {
  const auto copies = std::make_shared<host_copies>(from);
  column_view made = *this;
  made.gpu_ = on_host;
  made.copies_ = copies;
  made.offset_ = 0;
  made.length_ = std::ssize(rows);
  if (validity_ != nullptr) made.validity_ = copies->bits(validity_, offset_, rows);
  if (field_->form == layout::bits) {
    made.values_ = reinterpret_cast<const std::byte*>(copies->bits(values_, offset_, rows));
    return made;
  }
  addresses each(rows.size());
  std::ranges::transform(rows, each.begin(), [this](std::int64_t row) {
    return address_of(values_) + ((offset_ + row) * stride_);
  });
  made.stride_ = std::max(field_->stored.bytes, 1);
  made.values_ = copies->pieces(each, made.stride_);
  return made;
}

// NOLINTNEXTLINE(misc-no-recursion): a dictionary has none of its own.
column_view column_view::fetched(foreign_memory& from) const {
  const layout form = field_->form;
  column_view made = *this;
  made.gpu_ = on_host;
  if (length_ == 0 || form == layout::nothing) return made;
  const int width = std::max(field_->stored.bytes, 1);
  if ((form == layout::fixed || form == layout::bool_bytes) && stride_ != width) {
    std::vector<std::int64_t> rows(length_);
    std::iota(rows.begin(), rows.end(), 0);
    return fetched(from, rows);
  }

  // From the start of a byte of flags.
  const auto copies = std::make_shared<host_copies>(from);
  made.copies_ = copies;
  made.offset_ = offset_ % 8;
  const std::int64_t first = offset_ - made.offset_;
  const std::int64_t rows = made.offset_ + length_;
  const auto copy_values = [&](std::int64_t size, int more) {
    made.values_ = copies->bytes(values_, first * size, (rows + more) * size);
  };
  const auto copy_heap = [&](const void* heap, std::int64_t size) {
    if (size < 0) malformed(fmt::format("its strings take {} bytes", size));
    copies->heaps.push_back(heap != nullptr ? copies->bytes(heap, 0, size) : nullptr);
  };
  if (validity_ != nullptr) made.validity_ = copies->bit_range(validity_, first, rows);
  if (form == layout::bits) {
    made.values_ = reinterpret_cast<const std::byte*>(copies->bit_range(values_, first, rows));
  } else if (form == layout::offsets) {
    copy_values(4, 1);
    copy_heap(heaps_[0], number_at<std::int32_t>(made.values_, rows));
  } else if (form == layout::large_offsets) {
    copy_values(8, 1);
    copy_heap(heaps_[0], number_at<std::int64_t>(made.values_, rows));
  } else if (form == layout::views) {
    copy_values(16, 0);
    const std::int64_t heaps = std::ssize(heaps_) - 1;
    const std::byte* const sizes = copies->bytes(heaps_.back(), 0, 8 * heaps);
    for (std::int64_t k = 0; k < heaps; ++k)
      copy_heap(heaps_[k], number_at<std::int64_t>(sizes, k));
    copies->heaps.push_back(sizes);
  } else {
    copy_values(width, 0);
  }
  made.heaps_ = copies->heaps;
  if (dictionary_) made.dictionary_ = std::make_shared<column_view>(dictionary_->fetched(from));
  return made;
}

}  // namespace sheaf::detail
