// Reductions over an nd_range.
#include <support/backends.hpp>

#include <algorithm>
#include <functional>
#include <numeric>

namespace {

using namespace support;

/// Reduces `items` from one buffer into another, first over an old value, and then onto it.
template <class E, class T, class R, class Op>
void expect_reduction(const E& on, int group_size, const std::vector<T>& items, const R& r, T old,
                      Op op) {
  SCOPED_TRACE(testing::Message() << items.size() << " items in groups of " << group_size);
  const sheaf::buffer<T> in(items);
  sheaf::buffer<T> out(2, old);
  const std::span<const T> seen = in.read(on);
  const std::span<T> slots = out.read_write(on);
  const sheaf::nd_range space(items.size(), group_size);
  const auto body = [=] SHEAF_FN(sheaf::nd_item<1> item, sheaf::combiner<R> & acc) {
    acc.combine(seen[item.global_linear_id()]);
  };
  sheaf::parallel_reduce(on, space, r, body, sheaf::into(slots.first(1)));
  sheaf::parallel_reduce(on, space, r, body, sheaf::onto(slots.last(1)));
  const T total = std::accumulate(items.begin() + 1, items.end(), items.front(), op);
  EXPECT_TRUE((contents(out) == std::vector<T>{total, op(old, total)}));
}

BACKEND_TEST(GroupReduce, SumsInGroupsOfAnySize) {
  const std::vector<std::pair<int, int>> shapes{
      {2, 2},   {7, 7},    {9, 18},   {49, 245}, {1, 245},   {7, 245},   {2, 64},  {4, 64},
      {8, 128}, {16, 256}, {32, 256}, {64, 256}, {128, 256}, {256, 256}, {9, 900}, {3, 30'000}};
  for (const auto& [group, items] : shapes) {
    expect_reduction(on, group, noisy<int>(items), sheaf::sum<int>{}, 10, std::plus<>{});
    expect_reduction(on, group, std::vector(items, 1), sheaf::sum<int>{}, 0, std::plus<>{});
  }
}

struct least {
  template <class T>
  T operator()(T a, T b) const {
    return std::min(a, b);
  }
};
struct greatest {
  template <class T>
  T operator()(T a, T b) const {
    return std::max(a, b);
  }
};

BACKEND_TEST(GroupReduce, TakesEachIntegerOperation) {
  std::vector<int> factors(256, 1);
  std::vector<int> sparse(256, 0);
  std::vector<int> dense(256, -1);
  for (int k = 0; k < 12; ++k) {
    factors[k * 23] = k % 2 == 0 ? 3 : -2;
    sparse[k * 23] = 1 << (2 * k);
    dense[k * 23] = ~sparse[k * 23];
  }
  expect_reduction(on, 8, factors, sheaf::product<int>{}, 5, std::multiplies<>{});
  expect_reduction(on, 8, sparse, sheaf::bit_or<int>{}, 2, std::bit_or<>{});
  expect_reduction(on, 8, dense, sheaf::bit_and<int>{}, ~2, std::bit_and<>{});
  expect_reduction(on, 8, noisy<int>(256), sheaf::bit_xor<int>{}, 77, std::bit_xor<>{});
  expect_reduction(on, 8, noisy<int>(256), sheaf::min<int>{}, -5000, least{});
  expect_reduction(on, 8, noisy<int>(256), sheaf::max<int>{}, 5000, greatest{});
}

struct quad {
  std::array<long long, 4> parts;
  SHEAF_FN friend quad operator+(quad a, const quad& b) {
    for (int k = 0; k < 4; ++k) a.parts[k] += b.parts[k];
    return a;
  }
  bool operator==(const quad&) const = default;
};

BACKEND_TEST(GroupReduce, TakesFloatsAndOwnTypes) {
  std::vector<float> factors(256);
  std::vector<quad> quads(256);
  for (int i = 0; i < 256; ++i) {
    factors[i] = i % 2 == 0 ? 0.5F : -1.0F;
    if (i % 5 == 0) factors[i] = 4;
    quads[i] = {{i, -i, 1, static_cast<long long>(i) << 40}};
  }
  expect_reduction(on, 8, factors, sheaf::product<float>{}, 3.0F, std::multiplies<>{});
  expect_reduction(on, 1, noisy<float>(16), sheaf::min<float>{}, -1e9F, least{});
  expect_reduction(on, 8, noisy<float>(256), sheaf::max<float>{}, 1e9F, greatest{});
  expect_reduction(on, 8, quads, sheaf::commutative(sheaf::make_reducer(quad{}, std::plus<>{})),
                   quad{{1, 2, 3, 4}}, std::plus<>{});
}

template <int Dimensions, class E>
void expect_flat_bits(const E& on, const sheaf::nd_range<Dimensions>& space, bool waits) {
  SCOPED_TRACE(testing::Message() << space.size() << " items in groups of " << space.group_size());
  const std::vector<float> values = noisy<float>(space.size());
  const sheaf::buffer<float> in(values);
  const std::span<const float> x = in.read(on);
  const auto body = [=] SHEAF_FN(sheaf::nd_item<Dimensions> item) {
    if (waits) item.barrier();
    return x[item.global_linear_id()];
  };
  const sheaf::sum<float> sum;
  const float expected = oracle::reduce(values, 32, 0.0F, std::plus<>{});
  EXPECT_EQ(bits(sheaf::parallel_reduce(on, space, sum, body)), bits(expected));

  const auto [wide, narrow, where] = sheaf::parallel_reduce(
      on, space, sheaf::fuse(sum, sheaf::with_lanes<1>(sum), sheaf::argmax<float>{}), body);
  EXPECT_EQ(bits(wide), bits(expected));
  EXPECT_EQ(bits(narrow), bits(oracle::reduce(values, 1, 0.0F, std::plus<>{})));
  EXPECT_EQ(where.index, values.empty() ? -1 : std::ranges::max_element(values) - values.begin());
}

BACKEND_TEST(GroupReduce, HasTheFlatBitsWhateverTheGroups) {
  for (const int size : {1, 7, 16, 32, 49, 256, 1024}) {
    for (const int groups : {0, 1, 3, 20'000 / size}) {
      expect_flat_bits(on, sheaf::nd_range(groups * size, size), groups % 2 == 1);
    }
  }
  expect_flat_bits(on, sheaf::nd_range(49 * 2900, 49), false);
}

BACKEND_TEST(GroupReduce, HasTheFlatBitsInThreeDimensions) {
  expect_flat_bits(on, sheaf::nd_range({30, 15, 28}, {2, 3, 7}), true);
  expect_flat_bits(on, sheaf::nd_range({4, 16, 200}, {4, 8, 8}), false);
  expect_flat_bits(on, sheaf::nd_range({9, 40, 32}, {1, 4, 32}), false);
  expect_flat_bits(on, sheaf::nd_range({9, 40, 64}, {1, 2, 32}), false);
}

BACKEND_TEST(GroupReduce, FoldsLargeAccumulatorsInTheFlatRuns) {
  using row = std::vector<float>;
  const std::vector<float> values = noisy<float>(70 * 90);
  const sheaf::buffer<float> in(values);
  const std::span<const float> x = in.read(on);
  const row expected = oracle::reduce_in_runs(
      values.size(), 11 * sizeof(float), 32, row(11),
      [&](row& acc, std::size_t i) { acc[i % 11] += values[i]; },
      [](row a, const row& b) {
        std::ranges::transform(a, b, a.begin(), std::plus<>{});
        return a;
      });
  const auto body = [=] SHEAF_FN(sheaf::nd_item<2> item, std::span<float> acc) {
    item.barrier();
    acc[item.global_linear_id() % 11] += x[item.global_linear_id()];
  };
  const auto r = sheaf::array_of(11, sheaf::sum<float>{});
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::nd_range({70, 90}, {7, 9}), r, body), expected);
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::nd_range({70, 90}, {1, 2}), r, body), expected);
  EXPECT_EQ(sheaf::parallel_reduce(on, sheaf::nd_range({0, 90}, {1, 2}), r, body), row(11));
}

BACKEND_TEST(GroupReduce, GivesEachItemAnAccumulatorAcrossBarriers) {
  using row = std::array<int, 6>;
  const row counts = sheaf::parallel_reduce(on, sheaf::nd_range(49 * 60, 49),
                                            sheaf::array_of<6>(sheaf::sum<int>{}),
                                            [] SHEAF_FN(sheaf::nd_item<1> item, row & acc) {
                                              int& bin = acc[item.global_id(0) % 6];
                                              const int before = bin;
                                              if (item.group_id(0) % 2 == 0) item.barrier();
                                              bin = before + 1;
                                            });
  EXPECT_THAT(counts, testing::Each(490));
}

}  // namespace
