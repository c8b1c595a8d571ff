// A driver is loaded once, so each test has a process of its own.
#include <dlfcn.h>
#include <support/backends.hpp>

namespace {

using namespace support;

class fake_driver {
 public:
  void fail(const char* call, int status) const {
    symbol<const char*>("failing_call") = call;
    symbol<int>("failing_status") = status;
  }
  int pushed_contexts() const { return symbol<int>("pushed_contexts"); }

 private:
  template <class T>
  T& symbol(const char* name) const {
    return *static_cast<T*>(dlsym(library_, name));
  }

  // Once loaded, it answers to the driver's name.
  void* library_ = dlopen(FAKE_DRIVER, RTLD_NOW);
};

void in_own_process(void (*test)()) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [test] {
    test();
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int k = 0; k < result.total_part_count(); ++k) std::cerr << result.GetTestPartResult(k);
    std::_Exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

void open_gpu() { const sheaf::cuda gpu; }

TEST(Driver, ThatIsAbsentIsNamed) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "This machine has a driver.";
  EXPECT_TRUE(sheaf::cuda_devices().empty());
  EXPECT_THAT(open_gpu, fails("sheaf::cuda: no NVIDIA driver is installed"));
}

TEST(Driver, WithoutADeviceIsNamed) {
  in_own_process([] {
    fake_driver().fail("cuInit", 100);
    EXPECT_TRUE(sheaf::cuda_devices().empty());
    EXPECT_THAT(open_gpu, fails("the NVIDIA driver finds no device"));
  });
}

TEST(Driver, ThatIsBrokenIsNoEmptyList) {
  in_own_process([] {
    fake_driver().fail("cuInit", 803);
    EXPECT_THAT(sheaf::cuda_devices, fails("starting the driver failed: the driver's words"));
  });
}

TEST(Driver, ListsAndChoosesDevices) {
  in_own_process([] {
    const fake_driver driver;
    const std::vector<sheaf::device_info> found = sheaf::cuda_devices();
    ASSERT_EQ(found.size(), 2U);
    EXPECT_THAT(found[1], testing::FieldsAre(1, "Fake GPU", 1000, 16, 86));
    EXPECT_EQ(sheaf::cuda{}.device(), 0);
    EXPECT_EQ(sheaf::cuda{}.scratch_bytes(), 56 << 10);
    EXPECT_THAT([] { sheaf::cuda({.device = 2}); },
                fails("there is no device 2: the driver finds 2"));

    auto* const stream = sheaf::cuda{}.stream();
    EXPECT_EQ(sheaf::cuda({.stream = stream}).device(), 1);
    EXPECT_THAT([=] { sheaf::cuda({.device = 0, .stream = stream}); },
                refuses("the stream is on device 1, not on device 0"));
    EXPECT_EQ(driver.pushed_contexts(), 0);
  });
}

void expect_report(const fake_driver& driver, const char* call, const auto& action) {
  driver.fail(call, 700);
  EXPECT_THAT(action, fails("sheaf::cuda: .* failed: the driver's words .CUDA_ERROR_FAKE."))
      << call;
  EXPECT_EQ(driver.pushed_contexts(), 0) << call;
  driver.fail("", 0);
}

TEST(Driver, HasEachStatusCheckedAndLosesNoData) {
  in_own_process([] {
    const fake_driver driver;
    for (const char* call :
         {"cuCtxGetCurrent", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetAttribute",
          "cuDevicePrimaryCtxRetain", "cuStreamCreate"}) {
      expect_report(driver, call, open_gpu);
    }
    const sheaf::cuda gpu;
    sheaf::buffer<int> data(std::vector{1, 2, 3});
    driver.fail("cuMemAlloc_v2", 2);
    EXPECT_THAT([&] { data.read(gpu); }, fails("out of memory for 12 bytes on device 0"));
    for (const char* call :
         {"cuCtxPushCurrent_v2", "cuMemAlloc_v2", "cuStreamIsCapturing", "cuMemcpyHtoDAsync_v2"}) {
      expect_report(driver, call, [&] { data.read_write(gpu); });
    }
    data.read_write(gpu)[0] = 7;
    for (const char* call : {"cuStreamSynchronize", "cuMemcpyDtoHAsync_v2"}) {
      expect_report(driver, call, [&] { data.read(sheaf::cpu{}); });
    }
    EXPECT_THAT(contents(data), testing::ElementsAre(7, 2, 3));
  });
}

}  // namespace
