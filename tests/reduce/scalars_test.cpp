// The built-in reducers of one number.
#include <climits>
#include <complex>
#include <numeric>

#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double quiet = std::numeric_limits<double>::quiet_NaN();
const double odd_nan = std::bit_cast<double>(0xFFF8'0000'0000'BEEFU);

template <class R, class T = double>
auto over(const R& reducer, const std::vector<T>& values) {
  return sheaf::reduce(sheaf::cpu{}, std::span{values}, reducer);
}

TEST(Scalars, EmptyInputGivesTheIdentity) {
  const std::vector<int> none;
  EXPECT_EQ(bits(over(sheaf::sum<double>{}, {})), bits(0.0));
  EXPECT_EQ(over(sheaf::product<double>{}, {}), 1);
  EXPECT_EQ(over(sheaf::min<double>{}, {}), inf);
  EXPECT_EQ(over(sheaf::nanmax<double>{}, {}), -inf);
  EXPECT_EQ(over(sheaf::argmin<double>{}, {}), (sheaf::indexed<double>{inf, -1}));
  EXPECT_EQ(over(sheaf::max<int>{}, none), INT_MIN);
  EXPECT_EQ(over(sheaf::bit_and<int>{}, none), -1);
}

TEST(Scalars, AZeroSumIsPositive) {
  EXPECT_EQ(bits(over(sheaf::sum<double>{}, {-0.0, -0.0})), bits(0.0));
  EXPECT_EQ(bits(over(sheaf::product<double>{}, {-0.0, 2})), bits(-0.0));
}

TEST(Scalars, NanResultsAreCanonical) {
  EXPECT_EQ(bits(over(sheaf::sum<double>{}, {inf, 1, -inf})), bits(quiet));
  EXPECT_EQ(bits(over(sheaf::sum<double>{}, {odd_nan})), bits(quiet));
  EXPECT_EQ(bits(over(sheaf::product<double>{}, {inf, 0})), bits(quiet));
  EXPECT_EQ(bits(over(sheaf::max<double>{}, {odd_nan, 1})), bits(quiet));
  EXPECT_EQ(bits(over(sheaf::argmin<double>{}, {1, odd_nan}).value), bits(quiet));
}

TEST(Scalars, IntegersWrap) {
  EXPECT_EQ(over(sheaf::sum<int>{}, std::vector{INT_MAX, 1}), INT_MIN);
  EXPECT_EQ(over(sheaf::sum<std::int8_t>{}, std::vector<std::int8_t>(300, 1)), 44);
  EXPECT_EQ(over(sheaf::product<std::uint16_t>{}, std::vector<std::uint16_t>(3, 65535)), 65535);
  EXPECT_EQ(over(sheaf::sum<int64_t>{}, std::vector{INT_MAX, 1}), 2147483648);
}

TEST(Scalars, FloatsDoNotStall) {
  for (const int threads : {1, 2, 7}) {
    EXPECT_EQ(sheaf::parallel_reduce(sheaf::cpu{{.threads = threads}}, sheaf::range(1 << 27),
                                     sheaf::sum<float>{}, [](int) { return 1.0F; }),
              134217728.0F);
  }
}

TEST(Scalars, ExtremaOfNegativesAndInfinities) {
  EXPECT_EQ(over(sheaf::max<double>{}, {-3, -1, -2}), -1);
  EXPECT_EQ(over(sheaf::min<double>{}, {inf, inf}), inf);
  EXPECT_EQ(over(sheaf::nanmin<double>{}, {quiet, quiet}), inf);
}

TEST(Scalars, TiesGoToTheLowestIndex) {
  EXPECT_EQ(over(sheaf::argmax<double>{}, std::vector<double>(20, 1)).index, 0);
  EXPECT_EQ(over(sheaf::argmin<unsigned>{}, std::vector(3, UINT_MAX)).index, 0);
  const auto last_digit = [](int i) { return std::abs(i) % 10; };
  for (const sheaf::cpu& cpu : all_cpus()) {
    const auto at = [&](sheaf::range<int> indices) {
      return sheaf::parallel_reduce(cpu, indices, sheaf::argmax<int>{}, last_digit).index;
    };
    EXPECT_EQ(at(sheaf::range(100, 90'000)), 109);
    EXPECT_EQ(at(sheaf::range(90'000, 100, -1)), 109);
    EXPECT_EQ(at(sheaf::range(-50, 50, 7)), -29);
  }
  const auto peak = [](int i, int j, auto& acc) { acc.combine(i == 2 && j >= 3 ? 1 : 0); };
  EXPECT_EQ(
      sheaf::parallel_reduce(sheaf::cpu{}, sheaf::md_range(4, 5), sheaf::argmax<int>{}, peak).index,
      13);
}

template <class T>
class Floats : public testing::Test {};
using float_types = testing::Types<float, double, long double>;
TYPED_TEST_SUITE(Floats, float_types);

/// Puts each ordering of three special values at several places in arrays of several lengths.
TYPED_TEST(Floats, ExtremaFollowIeee754) {
  using T = TypeParam;
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  const std::vector<T> pool{-nan, nan, -T(inf), T(inf), -T{0}, T{0}, 1, 2, -1};
  const auto same = [](T a, T b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  };
  const auto below = [](T a, T b) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  };
  const auto cpus = all_cpus();
  std::mt19937 random(3);
  for (std::size_t code = 0; code < 3 * 729; ++code) {
    std::vector<T> values(std::array{3U, 70U, 2500U}.at(code / 729), pool[code % 9]);
    values[random() % values.size()] = pool[code / 9 % 9];
    values[random() % values.size()] = pool[code / 81 % 9];

    std::vector<T> numbers = values;
    const bool any_nan = std::erase_if(numbers, [](T x) { return std::isnan(x); }) > 0;
    const T low = numbers.empty() ? T(inf) : std::ranges::min(numbers, below);
    const T high = numbers.empty() ? -T(inf) : std::ranges::max(numbers, below);
    const sheaf::cpu& cpu = cpus[random() % cpus.size()];
    ASSERT_TRUE(same(sheaf::reduce(cpu, values, sheaf::min<T>{}), any_nan ? nan : low)) << code;
    ASSERT_TRUE(same(sheaf::reduce(cpu, values, sheaf::max<T>{}), any_nan ? nan : high)) << code;
    ASSERT_TRUE(same(sheaf::reduce(cpu, values, sheaf::nanmin<T>{}), low)) << code;
    ASSERT_TRUE(same(sheaf::reduce(cpu, values, sheaf::nanmax<T>{}), high)) << code;
    if constexpr (sizeof(T) <= 8) {
      const auto place = [&](T winner) {
        return std::ranges::find_if(values, [&](T x) { return same(x, any_nan ? nan : winner); }) -
               values.begin();
      };
      ASSERT_EQ(sheaf::reduce(cpu, values, sheaf::argmin<T>{}).index, place(low)) << code;
      ASSERT_EQ(sheaf::reduce(cpu, values, sheaf::argmax<T>{}).index, place(high)) << code;
    }
  }
}

TEST(Scalars, MinOfEachPermutation) {
  std::array<std::size_t, 3> order{0, 1, 2};
  const std::array<double, 3> values{quiet, 1, 2};
  do {
    const std::vector permuted{values.at(order[0]), values.at(order[1]), values.at(order[2])};
    EXPECT_EQ(bits(over(sheaf::min<double>{}, permuted)), bits(quiet));
  } while (std::ranges::next_permutation(order).found);
  EXPECT_EQ(bits(over(sheaf::min<double>{}, {0.0, -0.0})), bits(-0.0));
  EXPECT_EQ(bits(over(sheaf::min<double>{}, {-0.0, 0.0})), bits(-0.0));
}

template <class T>
class Integers : public testing::Test {};
using integer_types = testing::Types<std::int8_t, std::uint64_t>;
TYPED_TEST_SUITE(Integers, integer_types);

TYPED_TEST(Integers, MatchASerialLoop) {
  using T = TypeParam;
  std::mt19937_64 random(4);
  std::vector<T> all(200'000);
  for (T& value : all) value = static_cast<T>(random() | 1);
  for (const sheaf::cpu& cpu : all_cpus()) {
    for (const std::size_t n : {1U, 5U, 130U, 5000U, 199'000U}) {
      const std::span<const T> v(all.data() + (random() % 64), n);
      const auto folded = [&](std::uint64_t start, auto op) {
        return static_cast<T>(std::accumulate(v.begin(), v.end(), start, op));
      };
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::sum<T>{}), folded(0, std::plus<std::uint64_t>{}));
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::product<T>{}),
                folded(1, std::multiplies<std::uint64_t>{}));
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::bit_and<T>{}),
                folded(~0ULL, std::bit_and<std::uint64_t>{}));
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::bit_or<T>{}), folded(0, std::bit_or<std::uint64_t>{}));
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::bit_xor<T>{}),
                folded(0, std::bit_xor<std::uint64_t>{}));
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::min<T>{}), std::ranges::min(v));
      ASSERT_EQ(sheaf::reduce(cpu, v, sheaf::argmax<T>{}).index,
                std::ranges::max_element(v) - v.begin());
    }
  }
}

TEST(Scalars, AllAnyAndCount) {
  static std::array<bool, 100'000> flags{};
  for (const sheaf::cpu& cpu : all_cpus()) {
    for (const int trues : {0, 1, 70'000, 100'000}) {
      const auto test = [=](int i) { return i >= 100'000 - trues; };
      for (const int i : sheaf::range(100'000)) flags.at(i) = test(i);
      const sheaf::range all(100'000);
      EXPECT_EQ(sheaf::parallel_reduce(cpu, all, sheaf::count{}, test), trues);
      EXPECT_EQ(sheaf::parallel_reduce(cpu, all, sheaf::any{}, test), trues > 0);
      EXPECT_EQ(sheaf::parallel_reduce(cpu, all, sheaf::all{}, test), trues == 100'000);
      EXPECT_EQ(sheaf::reduce(cpu, flags, sheaf::count{}), trues);
      EXPECT_EQ(sheaf::reduce(cpu, flags, sheaf::any{}), trues > 0);
      EXPECT_EQ(sheaf::reduce(cpu, flags, sheaf::all{}), trues == 100'000);
    }
  }
}

TEST(Scalars, CombinersSpellTheirReducer) {
  const auto run = [](auto reducer, auto body) {
    return sheaf::parallel_reduce(sheaf::cpu{}, sheaf::range(1U, 5U), reducer, body);
  };
  EXPECT_EQ(run(sheaf::sum<int64_t>{}, [](unsigned i, auto& acc) { acc -= i; }), -10);
  EXPECT_EQ(run(sheaf::product<double>{}, [](auto i, auto& acc) { acc *= i; }), 24);
  EXPECT_EQ(run(sheaf::bit_xor<unsigned>{}, [](unsigned i, auto& acc) { acc ^= i; }), 4U);
  EXPECT_FALSE(run(sheaf::all{}, [](unsigned i, auto& acc) { acc &= i < 4; }));
  EXPECT_TRUE(run(sheaf::any{}, [](unsigned i, auto& acc) { acc |= i == 4; }));
}

TEST(Scalars, ComplexSumsAddEachPart) {
  const auto re = noisy<float>(9001, 1);
  const auto im = noisy<float>(9001, 2);
  std::vector<std::complex<float>> z(re.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = {re[i], im[i]};
  const std::complex<float> total = over(sheaf::sum<std::complex<float>>{}, z);
  EXPECT_EQ(total.real(), oracle::reduce(re, 32, 0.0F, std::plus<>{}));
  EXPECT_EQ(total.imag(), oracle::reduce(im, 32, 0.0F, std::plus<>{}));
}

}  // namespace
