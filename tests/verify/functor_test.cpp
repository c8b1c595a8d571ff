#include <sheaf/verify.hpp>

#include "support.hpp"

namespace {

using namespace support;

struct split {
  int slip;
  SHEAF_FN std::pair<float, bool> operator()(float x, short n) const {
    return {x * static_cast<float>(n), n == slip ? x < 0 : x > 0};
  }
};

void expect_verdicts(const auto& on) {
  const verify::function<std::pair<float, bool>(float, short)> own{
      .name = "split", .reference = [](wide x, short n) { return std::pair(x * n, x > 0); }};
  const verify::report right = run(on, split{100'000}, own, {.samples = 2000});
  EXPECT_TRUE(right.passed()) << right;
  const verify::report wrong = run(on, split{-3}, own, {.samples = 2000});
  EXPECT_EQ(wrong.results.at(0).failures.at(0).input.at(1), "-0x3");
}

#if defined(__CUDACC__)
TEST(Functor, RunsOnCuda) {
  if (sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU.";
  expect_verdicts(sheaf::cuda{});
}
#endif

TEST(Functor, RunsOnTheCpu) { expect_verdicts(sheaf::cpu{}); }

TEST(Functor, RunsOnTheSimulator) { expect_verdicts(sheaf::sim{}); }

}  // namespace
