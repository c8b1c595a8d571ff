#pragma once

#include <support/backends.hpp>

#define ASSERT_CUDA(call) ASSERT_EQ((call), cudaSuccess)

class WithGpu : public testing::Test {
  void SetUp() override {
    if (sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU.";
  }
};
