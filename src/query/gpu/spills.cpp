#include "spills.hpp"

namespace sheaf::detail {

spills::spills(workspace& on) : on_(on), record_(on.allocate(sizeof read_, "the list of spills")) {}

void spills::clear(std::int64_t rows, bool resumes) {
  rows_ = rows;
  earlier_flags_ = resumes ? std::move(flags_) : nullptr;
  flags_.reset();
  flags_ = on_.allocate(4 * flag_words(), "the list of spills");
  record_->fill(std::byte{0}, sizeof read_);
}

void spills::read() { record_->read(std::as_writable_bytes(std::span(read_)), 0); }

void spills::for_each(const std::function<void(std::span<const std::int64_t>)>& visit) const {
  std::vector<std::int64_t> rows;
  if (count() <= sheaf_listed_spills) {
    rows.assign(read_.begin() + 2, read_.begin() + 2 + count());
    std::ranges::sort(rows);
    visit(rows);
    return;
  }
  constexpr std::size_t at_once = 1 << 18;
  std::vector<std::uint32_t> words(flag_words());
  flags_->read(std::as_writable_bytes(std::span(words)), 0);
  for (std::int64_t k = 0; k < std::ssize(words); ++k) {
    for (std::uint32_t bits = words[k]; bits != 0; bits &= bits - 1)
      rows.push_back((32 * k) + std::countr_zero(bits));
    if (rows.size() < at_once) continue;
    visit(rows);
    rows.clear();
  }
  visit(rows);
}

std::vector<std::int64_t> spills::sample(std::int64_t wanted) const {
  const std::int64_t step = (count() + wanted - 1) / wanted;
  std::vector<std::int64_t> some;
  std::int64_t next = 0;
  for_each([&](std::span<const std::int64_t> rows) {
    for (; next < std::ssize(rows); next += step) some.push_back(rows[next]);
    next -= std::ssize(rows);
  });
  return some;
}

}  // namespace sheaf::detail
