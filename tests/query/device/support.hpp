// One suite for OpenCL and, where there is a GPU, for CUDA.
#pragma once

#include <gmock/gmock.h>
#include <sheaf/device/discovery.hpp>
#include <sheaf/query.hpp>

#include <map>
#include <random>
#include <set>

#include "../../../src/query/gpu/workspace.hpp"

namespace on_device {

using sheaf::col;
using sheaf::grouping;
using std::int64_t;

inline const std::map<grouping, std::string> strategies{{grouping::shared_direct, "shared_direct"},
                                                        {grouping::shared_hashed, "shared_hashed"},
                                                        {grouping::global_direct, "global_direct"},
                                                        {grouping::global_hashed, "global_hashed"}};

/// Text that shows every bit but a NaN's.
inline std::string shown(const sheaf::table& result) { return result.to_string(INT64_MAX); }

/// Columns that own their values.
class rows {
 public:
  template <class Value>
  rows& add(const std::string& name, int64_t count, const Value& value_at, int nulls_one_in = 0) {
    auto values = std::make_shared<std::vector<decltype(value_at(0))>>();
    auto validity = std::make_shared<std::vector<std::uint8_t>>((count / 8) + 1);
    values->reserve(count);
    std::minstd_rand random(columns.size() + count);
    for (int64_t i = 0; i < count; ++i) {
      values->push_back(value_at(i));
      if (nulls_one_in > 0 && random() % nulls_one_in != 0) (*validity)[i / 8] |= 1 << (i % 8);
    }
    columns.emplace_back(name, *values).validity = nulls_one_in > 0 ? validity->data() : nullptr;
    owners_.insert(owners_.end(), {values, validity});
    return *this;
  }

  std::vector<sheaf::column> columns;

 private:
  std::vector<std::shared_ptr<void>> owners_;
};

class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU.";
  }

  /// With the device's own blocks.
  static const sheaf::device& plain() { return kept("plain", {}); }
  /// With blocks of several threads, even on a CPU, a small shared memory, and short launches.
  static const sheaf::device& cramped() { return kept("cramped", {64, 16384, {}, 30'000}); }

  static const sheaf::device& kept(const std::string& name, const sheaf::device_limits& limits) {
    static auto* const opened = new std::map<std::string, sheaf::device>;
    return opened->try_emplace(GetParam() + name, GetParam(), limits).first->second;
  }

  /// Each kernel that runs on OpenCL must compile for an H100 too.
  static void expect_nvrtc_takes([[maybe_unused]] const sheaf::device_report& report) {
#ifdef WITH_NVRTC
    static std::set<std::string> seen;
    for (const std::string& text : report.compiled) {
      if (seen.insert(text).second) sheaf::detail::compile_for_cuda(text, 90);
    }
#endif
  }

  static sheaf::device_report expect_same(const sheaf::device& on, sheaf::source given,
                                          sheaf::source on_host, const sheaf::query& asked,
                                          grouping strategy = grouping::automatic) {
    sheaf::device_report report;
    const sheaf::table result =
        aggregate(on, std::move(given), asked, {.strategy = strategy, .report = &report});
    const sheaf::table expected = aggregate(sheaf::cpu{}, std::move(on_host), asked);
    EXPECT_TRUE(shown(result) == shown(expected)) << result.to_string() << expected.to_string();
    expect_nvrtc_takes(report);
    return report;
  }
  static sheaf::device_report expect_same(const sheaf::device& on, const rows& given,
                                          const sheaf::query& asked,
                                          grouping strategy = grouping::automatic) {
    return expect_same(on, given.columns, given.columns, asked, strategy);
  }
};

}  // namespace on_device

#define ON_EACH_DEVICE(suite)                                                 \
  INSTANTIATE_TEST_SUITE_P(Devices, suite, testing::Values("opencl", "cuda"), \
                           [](const auto& one) { return one.param; })
