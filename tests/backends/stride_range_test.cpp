#include <support/backends.hpp>

#include <climits>

namespace {

using namespace support;

std::vector<sheaf::nd_range<1>> grids() {
  std::vector<sheaf::nd_range<1>> all;
  for (const int threads : {32, 128, 160, 512}) {
    for (const int blocks : {1, 10, 100}) {
      all.emplace_back(blocks * threads, threads);
      all.emplace_back(threads * blocks, blocks);
    }
  }
  return all;
}

/// How often the grid's threads, between them, visit each index from `low` on.
template <class E, class Shape>
std::vector<int> visits(const E& on, const sheaf::nd_range<1>& grid, int64_t low, int count,
                        Shape shape) {
  sheaf::buffer<int> out(count, 0);
  const std::span<int> seen = out.read_write(on);
  sheaf::parallel_for(on, grid, [=] SHEAF_FN(sheaf::nd_item<1>) {
    for (const auto i : shape()) sheaf::atomic(seen[i - low]).fetch_add(1);
  });
  return contents(out);
}

std::vector<int> every(int step, int from, int to, int count) {
  std::vector<int> marks(count);
  for (int i = from; i < to; i += step) marks[i] = 1;
  return marks;
}

struct up_to {
  SHEAF_FN auto operator()() const { return sheaf::grid_stride_range(size); }
  int size;
};
struct between {
  SHEAF_FN auto operator()() const { return sheaf::grid_stride_range(begin, end); }
  int begin;
  unsigned end;
};
template <class Index>
struct stepping {
  SHEAF_FN auto operator()() const { return sheaf::grid_stride_range(begin, end, step); }
  Index begin;
  Index end;
  int64_t step;
};

BACKEND_TEST(GridStride, CoversEachShapeOnAnyGrid) {
  constexpr int n = 10'000;
  constexpr int room = n + 50;
  for (const sheaf::nd_range<1>& grid : grids()) {
    SCOPED_TRACE(testing::Message() << grid.group_count() << " x " << grid.group_size());
    EXPECT_EQ(visits(on, grid, 0, room, up_to{n}), every(1, 0, n, room));
    for (const int from : {0, 1, 3, 42}) {
      EXPECT_EQ(visits(on, grid, 0, room, between{from, static_cast<unsigned>(n + from)}),
                every(1, from, n + from, room));
    }
    for (const int step : {1, 3, 42}) {
      EXPECT_EQ(visits(on, grid, 0, room, stepping<int>{0, n, step}), every(step, 0, n, room));
    }
  }
}

BACKEND_TEST(GridStride, StaysInsideAtTheEdges) {
  for (const sheaf::nd_range<1>& grid : {sheaf::nd_range(1, 1), {2, 2}, {245, 49}}) {
    EXPECT_EQ(visits(on, grid, 0, 12, stepping<int>{2, 10, 3}), every(3, 2, 10, 12));
    EXPECT_EQ(visits(on, grid, 0, 12, stepping<int>{9, 0, -4}), every(4, 1, 10, 12));
    EXPECT_EQ(visits(on, grid, 0, 12, stepping<int>{5, 2, 1}), every(1, 0, 0, 12));
    EXPECT_EQ(visits(on, grid, 0, 12, stepping<int>{3, 9, INT64_MAX}), every(9, 3, 4, 12));
    EXPECT_EQ(visits(on, grid, INT_MAX - 9, 12, stepping<int>{INT_MAX - 9, INT_MAX, 2}),
              every(2, 0, 9, 12));
    EXPECT_EQ(visits(on, grid, INT64_MAX - 9, 12, stepping<int64_t>{INT64_MAX - 9, INT64_MAX, 4}),
              every(4, 0, 9, 12));
    EXPECT_EQ(visits(on, grid, 250, 12, stepping<std::uint8_t>{250, 255, 1}), every(1, 0, 5, 12));
  }
}

BACKEND_TEST(GridStride, MasksNameOnlyLanesInsideTheRange) {
  for (const int threads : {32, 128, 160, 512}) {
    for (const int blocks : {1, 10, 100}) {
      sheaf::buffer<std::uint32_t> out(16, 0);
      const std::span<std::uint32_t> words = out.read_write(on);
      const sheaf::nd_range grid(blocks * threads, threads);
      sheaf::parallel_for(on, grid, [=] SHEAF_FN(sheaf::nd_item<1> item) {
        const auto note = [&](int place, std::uint32_t word) {
          if (item.lane() == 0) words[place] = word;
        };
        for (const auto [i, mask] : sheaf::grid_stride_range(100, sheaf::full_warp)) {
          const std::uint32_t even = item.ballot(i % 2 == 0, mask);
          note(i / 32, even);
          note(4 + (i / 32), mask);
        }
        for (const auto [i, mask] : sheaf::grid_stride_range(7, 107, sheaf::full_warp)) {
          note(8 + ((i - 7) / 32), mask);
        }
        for (const auto [i, mask] : sheaf::grid_stride_range(0, 300, 3, sheaf::full_warp)) {
          note(12 + (i / 96), mask);
        }
      });
      constexpr std::uint32_t all = 0xFFFF'FFFF;
      constexpr std::uint32_t even = 0x5555'5555;
      EXPECT_THAT(contents(out), testing::ElementsAre(even, even, even, 0x5, all, all, all, 0xF,
                                                      all, all, all, 0xF, all, all, all, 0xF));
    }
  }
}

BACKEND_TEST(BlockAndWarpStride, CoverTheRangeOncePerBlockOrWarp) {
  for (const int threads : {1, 7, 49, 96}) {
    sheaf::buffer<int> out(200, 0);
    const std::span<int> seen = out.read_write(on);
    const sheaf::nd_range grid(3 * threads, threads);
    sheaf::parallel_for(on, grid, [=] SHEAF_FN(sheaf::nd_item<1> item) {
      if (item.group_id(0) == 0) return;
      for (const int i : sheaf::block_stride_range(100)) sheaf::atomic(seen[i]).fetch_add(1);
      for (const auto [i, mask] : sheaf::warp_stride_range(100, 200, sheaf::full_warp)) {
        sheaf::atomic(seen[i]).fetch_add(item.ballot(true, mask) == mask ? 1 : 1000);
      }
    });
    std::vector<int> expected(100, 2);
    expected.resize(200, 2 * ((threads + 31) / 32));
    EXPECT_EQ(contents(out), expected);
  }
}

}  // namespace
