// A quick run of the fuzzers' targets. It finds most under the sanitizers.
#include <gtest/gtest.h>

#include <random>

#include "targets.hpp"

namespace {

TEST(Fuzz, ArrowArrays) {
  std::mt19937 random(1);
  int results = 0;
  for (int run = 0; run < 10'000; ++run) {
    std::string bytes(20 + (random() % 200), '\0');
    for (char& one : bytes) one = static_cast<char>(random());
    results += fuzz::read_arrow(bytes) ? 1 : 0;
  }
  EXPECT_GT(results, 1000);
  EXPECT_LT(results, 9000);
}

TEST(Fuzz, PartialResults) {
  std::mt19937 random(2);
  int results = 0;
  for (const std::string& good : fuzz::states()) {
    ASSERT_TRUE(fuzz::read_state(good));
    for (int run = 0; run < 2500; ++run) {
      std::string bytes = good;
      const std::array<std::uint8_t, 6> telling{0,    1,    0x3F,
                                                0x7F, 0xFF, static_cast<std::uint8_t>(random())};
      for (auto changes = 1 + (random() % 3); changes > 0; --changes)
        bytes[bytes.size() - 1 - (random() % (1 + (random() % bytes.size())))] =
            static_cast<char>(telling.at(random() % 6));
      results += fuzz::read_state(bytes) ? 1 : 0;
    }
  }
  EXPECT_GT(results, 1000);
  EXPECT_LT(results, 9000);
}

}  // namespace
