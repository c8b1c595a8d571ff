#pragma once

#include <vector>

#include "../../columns/text.hpp"
#include "memory.hpp"

namespace sheaf::detail {

/// Keeps the bytes of long texts, which a batch only lends.
class text_store {
 public:
  explicit text_store(budget& account) : account_(&account) {}

  text keep(const text& lent) {
    if (!lent.is_long()) return lent;
    const std::string_view bytes = lent.view();
    if (blocks_.empty() || bytes.size() > blocks_.back().capacity() - used_) {
      const std::size_t usual = std::size_t{4096} << std::min<std::size_t>(blocks_.size(), 9);
      blocks_.emplace_back(*account_, std::max(bytes.size(), usual));
      used_ = 0;
    }
    char* const place = blocks_.back().data() + used_;
    used_ += bytes.copy(place, bytes.size());
    return text::of({place, bytes.size()});
  }

 private:
  budget* account_;
  std::vector<zeroed_array<char>> blocks_;
  std::size_t used_ = 0;
};

}  // namespace sheaf::detail
