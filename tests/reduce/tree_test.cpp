// The decomposition that threads use, driven as ranks would drive it: by slices of any size.
#include <string>

#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;

std::string bracket(const std::string& a, const std::string& b) { return "(" + a + " " + b + ")"; }

std::string expression(int64_t begin, int64_t end) {
  std::vector<std::string> leaves;
  for (const int64_t i : sheaf::range(begin, end)) leaves.push_back(std::to_string(i));
  return oracle::pairwise(leaves, bracket);
}

TEST(Tree, SubtreesOfAnySlicesRebuildTheWholeExpression) {
  std::mt19937 random(7);
  for (int64_t n = 1; n < 300; ++n) {
    sheaf::detail::binary_counter counter;
    std::vector<std::string> stack(sheaf::detail::binary_counter::capacity(n));
    const auto join_next = [&](int left) {
      stack.at(left) = bracket(stack.at(left), stack.at(left + 1));
    };
    for (int64_t at = 0; at < n;) {
      const int64_t end = std::min<int64_t>(n, at + static_cast<int64_t>(random() % 100));
      int subtrees = 0;
      for (; at < end; ++subtrees) {
        const int64_t size = sheaf::detail::subtree_at(at, end);
        stack.at(counter.height()) = expression(at, at + size);
        counter.push(size, join_next);
        at += size;
      }
      EXPECT_LE(subtrees, 2 * 7);
    }
    for (int left = counter.height() - 2; left >= 0; --left) join_next(left);
    ASSERT_EQ(stack[0], expression(0, n));
  }
}

TEST(Tree, RunLengthFollowsThePublishedFormula) {
  for (const std::size_t bytes : {24U, 8192U, 8193U, 5'000'000U}) {
    for (int64_t n = 0; n < int64_t{1} << 40; n += 1 + (n / 7)) {
      ASSERT_EQ(sheaf::detail::run_length(n, bytes), oracle::run_length(n, bytes)) << n;
    }
  }
}

}  // namespace
