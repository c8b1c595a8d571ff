// Where a call is split depends on timing. Here each kind of split is made on purpose.
#include "support/oracle.hpp"
#include "support/support.hpp"

namespace {

using namespace support;
namespace detail = sheaf::detail;

template <int Lanes>
void expect_any_split_gives_the_same_bits() {
  const auto reducer = sheaf::with_lanes<Lanes>(sheaf::sum<float>{});
  using fold = detail::fold_for<std::remove_const_t<decltype(reducer)>>;
  const auto values = noisy<float>(40'000);
  std::mt19937 random(Lanes);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };

  for (int trial = 0; trial < 4000; ++trial) {
    const int64_t n = trial < 3000 ? trial + 1 : 1 + below(40'000);
    const detail::fold_context context{sheaf::cpu{}.instructions(), n};
    const auto take = [&](fold& into, int64_t begin, int64_t end) {
      detail::feed(into, detail::stored_items{values.data() + begin, {begin, 1}},
                   static_cast<int>(end - begin));
    };
    const int64_t block = int64_t{1} << below(std::bit_width(static_cast<std::uint64_t>(n)));
    const int64_t alone = below(n);
    const int64_t boundary = std::min(n, ((alone / block) + 1) * block);

    fold whole(reducer, context);
    take(whole, 0, alone);
    take(whole, alone, boundary);
    for (int64_t begin = boundary; begin < n; begin += block) {
      fold part(reducer, context);
      take(part, begin, std::min(n, begin + block));
      typename fold::partial partial{};
      part.save(partial);
      whole.append(partial, block);
    }
    ASSERT_EQ(bits(whole.close()),
              bits(oracle::reduce(first(values, n), Lanes, 0.0F, std::plus<>{})))
        << n << " items, " << alone << " alone, blocks of " << block;
  }
}

TEST(Fold, AnySplitOfOneLane) { expect_any_split_gives_the_same_bits<1>(); }
TEST(Fold, AnySplitOf32Lanes) { expect_any_split_gives_the_same_bits<32>(); }
TEST(Fold, AnySplitOf1024Lanes) { expect_any_split_gives_the_same_bits<1024>(); }

// A call uses only the way that suits this processor.
TEST(Fold, EachWayOfReadingKeepsTheOrder) {
  const auto values = noisy<double>(100'003);
  const auto n = std::ssize(values);
  const double expected = oracle::reduce(values, 32, 0.0, std::plus<>{});
  const sheaf::sum<double> sum;
  const detail::fold_context context{sheaf::cpu{}.instructions(), n};
  const auto total = [&](const auto& body, detail::reading way) {
    detail::fold_for<sheaf::sum<double>> fold(sum, context);
    detail::visit_items(context.set, sheaf::range(n), sum, body, 0, n,
                        [&](const auto& items, int count) { feed(fold, items, count, way); });
    return fold.close();
  };
  for (const auto way : {detail::reading::one_stream, detail::reading::many_streams}) {
    EXPECT_EQ(total(detail::body_reading(values), way), expected);
    EXPECT_EQ(total([&](int64_t i) { return values[i]; }, way), expected);
  }
}

}  // namespace
