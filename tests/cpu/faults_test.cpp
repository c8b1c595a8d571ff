#include <cfenv>
#include <string>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;

struct failure {
  int index;
};

TEST(Exceptions, ReachTheCallerOnceAndTheNextCallWorks) {
  constexpr int n = 200'000;
  std::vector<double> out(n);
  for (const sheaf::cpu& cpu : all_cpus()) {
    for (const int from : {0, 777, n / 2, n - 1}) {
      const auto body = [=](int i) {
        if (i >= from) throw failure{i};
        return 1.0;
      };
      const auto is_ours =
          testing::Throws<failure>(testing::Field(&failure::index, testing::Ge(from)));
      double slot = 99;
      EXPECT_THAT([&] { sheaf::parallel_for(cpu, range(n), body); }, is_ours);
      EXPECT_THAT(
          [&] {
            sheaf::parallel_reduce(cpu, range(n), sheaf::sum<double>{}, body, sheaf::onto(slot));
          },
          is_ours);
      EXPECT_THAT([&] { sheaf::inclusive_scan(cpu, range(n), out, sheaf::sum<double>{}, body); },
                  is_ours);
      EXPECT_EQ(slot, 99);
      EXPECT_EQ(sheaf::parallel_reduce(cpu, range(from), sheaf::sum<double>{}, body), from);
    }
  }
}

TEST(Exceptions, FromAnotherThreadLeakNothing) {
  const auto token = std::make_shared<int>();
  using tokens = std::vector<std::shared_ptr<int>>;
  const auto reducer = sheaf::make_reducer(tokens{}, [](tokens a, const tokens& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  });
  roll_call roll(3);
  const auto body = [&, caller = std::this_thread::get_id()](int i, tokens& acc) {
    acc.push_back(token);
    roll.attend();
    if (std::this_thread::get_id() != caller) throw failure{i};
  };
  EXPECT_THROW(sheaf::parallel_reduce(sheaf::cpu{{.threads = 3}}, range(3000), reducer, body),
               failure);
  EXPECT_EQ(token.use_count(), 1);
}

/// Sets a rounding mode and flushing, as loading a fast-math library would, until it goes.
class odd_mode {
 public:
  explicit odd_mode(int rounding) {
    std::fegetenv(&saved_);
    std::fesetround(rounding);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040);
#else
    asm volatile("mrs x0, fpcr\norr x0, x0, #0x1000000\nmsr fpcr, x0" : : : "x0");
#endif
  }
  odd_mode(const odd_mode&) = delete;
  odd_mode& operator=(const odd_mode&) = delete;
  ~odd_mode() { std::fesetenv(&saved_); }

  static bool flushes() {
    const volatile double least_normal = std::numeric_limits<double>::min();
    const volatile double half = least_normal / 2;
    return bits(half) == 0;
  }

 private:
  std::fenv_t saved_{};
};

TEST(FloatMode, ChangesNoResultAndIsRestored) {
  const auto values = noisy<double>(20'000);
  const auto results = [&](const sheaf::cpu& cpu) {
    roll_call roll(cpu.threads());
    const auto tiny = [&](std::size_t i) {
      roll.attend();
      return values[i] * 1e-310;
    };
    std::vector<double> out(values.size());
    sheaf::parallel_for(cpu, range(out.size()),
                        [&](std::size_t i) { out[i] = tiny(i) + (values[i] / 3); });
    sheaf::inclusive_scan(cpu, out, out, sheaf::sum<double>{});
    double slot = 0.1;
    sheaf::reduce(cpu, values, sheaf::sum<double>{}, sheaf::onto(slot));
    const auto wide = sheaf::reduce(cpu, values, sheaf::sum<long double>{});
    return std::tuple{
        bits(out.back()), bits(slot), wide,
        bits(sheaf::parallel_reduce(cpu, range(out.size()), sheaf::sum<double>{}, tiny)),
        bits(sheaf::reduce(cpu, values, sheaf::moments<double>{}).deviation)};
  };
  const auto expected = results(sheaf::cpu{{.threads = 1}});
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    // Threads that start now, as the fifth does, inherit the odd mode.
    for (const int threads : {1, 2, 5}) {
      const odd_mode mode(rounding);
      EXPECT_EQ(results(sheaf::cpu{{.threads = threads}}), expected);
      EXPECT_THROW(sheaf::parallel_for(sheaf::cpu{}, range(1), [](int) { throw failure{0}; }),
                   failure);
      EXPECT_EQ(std::fegetround(), rounding);
      EXPECT_TRUE(odd_mode::flushes());
    }
  }
}

}  // namespace
