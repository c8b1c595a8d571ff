// The same kernel text on OpenCL and, where there is a GPU, on CUDA.
#include <gmock/gmock.h>
#include <sheaf/device/discovery.hpp>
#include <support/scratch_folder.hpp>

#include <array>
#include <fstream>
#include <numeric>

#include "../../src/device/jit/device.hpp"

namespace {

namespace jit = sheaf::detail::jit;
using testing::HasSubstr;
using testing::ThrowsMessage;

const jit::source every_word{R"(
SHEAF_FN SHEAF_OVERLOAD sheaf_u64 twice(sheaf_u64 x) { return 2 * x; }
SHEAF_FN SHEAF_OVERLOAD float twice(float x) { return 2 * x; }

SHEAF_ENTRY void totals(SHEAF_GLOBAL const sheaf_u32* in, SHEAF_GLOBAL sheaf_u64* out,
                        SHEAF_GLOBAL sheaf_u32* small, sheaf_u64 extra SHEAF_LOCAL_PARAMETER(cells)) {
  SHEAF_LOCAL_BEGIN(cells);
  if (sheaf_local_id() == 0) cells[0] = 0;
  sheaf_barrier();
  const sheaf_u32 item = in[sheaf_global_id()];
  sheaf_atomic_add64(cells, twice((sheaf_u64)item) + extra);
  sheaf_atomic_add32(small, item);
  sheaf_atomic_min32(small + 1, item);
  sheaf_atomic_max32(small + 2, item);
  sheaf_atomic_cas32(small + 3, 0, (sheaf_u32)sheaf_groups());
  sheaf_barrier();
  if (sheaf_local_id() != 0) return;
  sheaf_atomic_min64(out, cells[0]);
  sheaf_atomic_max64(out + 1, cells[0]);
  sheaf_atomic_cas64(out + 2 + sheaf_group_id(), 0, (sheaf_u64)sheaf_group_size());
}

SHEAF_ENTRY void unfused(SHEAF_GLOBAL sheaf_u64* out, sheaf_u64 wide, sheaf_u32 narrow) {
  const double x = sheaf_bits_double(wide);
  const float y = sheaf_bits_float(narrow);
  out[0] = sheaf_double_bits(x * x - 1);
  out[1] = sheaf_float_bits(y * y - 1);
}
)"};

class KernelText : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU.";
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads it now.
    setenv("SHEAF_CACHE_DIR", cache.path.c_str(), 1);
    device = jit::open(GetParam());
  }

  template <class T>
  std::unique_ptr<jit::memory> upload(const std::vector<T>& values) {
    auto block = device->allocate(values.size() * sizeof(T));
    block->write(std::as_bytes(std::span(values)), 0);
    return block;
  }
  template <class T>
  static std::vector<T> download(jit::memory& block, std::size_t count) {
    std::vector<T> values(count);
    block.read(std::as_writable_bytes(std::span(values)), 0);
    return values;
  }

  /// What a kernel named `k` stores.
  int result_of(jit::program& program) {
    const auto out = device->allocate(sizeof(int));
    program.find("k")->launch({1, 1}, std::array<jit::argument, 1>{*out});
    return download<int>(*out, 1)[0];
  }

  support::scratch_folder cache;
  std::unique_ptr<jit::device> device;
  const std::string stores_n = "SHEAF_ENTRY void k(SHEAF_GLOBAL int* out) { *out = N; }";
};

TEST_P(KernelText, HasGroupsLocalMemoryAndAtomicsAndFusesNothing) {
  const auto program = device->compile(every_word);
  std::vector<std::uint32_t> items(3 * 49);
  std::iota(items.begin(), items.end(), 1);
  const auto in = upload(items);
  const auto out = upload<std::uint64_t>({UINT64_MAX, 0, 0, 0, 0});
  const auto small = upload<std::uint32_t>({0, UINT32_MAX, 0, 0});
  const std::uint64_t extra = 1ULL << 40;
  program->find("totals")->launch({3, 49, 8},
                                  std::array<jit::argument, 4>{*in, *out, *small, extra});
  EXPECT_THAT(
      download<std::uint64_t>(*out, 5),
      testing::ElementsAre((49 * extra) + (49 * 50), (49 * extra) + (49 * 246), 49, 49, 49));
  EXPECT_THAT(download<std::uint32_t>(*small, 4), testing::ElementsAre(147 * 74, 1, 147, 3));

  const double x = 1 + 0x1p-30;
  const float y = 1 + 0x1p-15F;
  program->find("unfused")->launch({1, 1}, std::array<jit::argument, 3>{*out, x, y});
  EXPECT_EQ(download<double>(*out, 1)[0], 0x1p-29);
  EXPECT_EQ(download<float>(*out, 3)[2], 0x1p-14F);
}

TEST_P(KernelText, FillsAndCopiesParts) {
  const auto block = upload<char>({1, 2, 3, 4, 5});
  block->fill(std::byte{9}, 3);
  block->write(std::array{std::byte{7}}, 4);
  device->wait();
  EXPECT_THAT(download<char>(*block, 5), testing::ElementsAre(9, 9, 9, 4, 7));
  EXPECT_THAT([&] { device->allocate(std::size_t{1} << 50); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("out of")));
}

TEST_P(KernelText, IsCachedBySourceAndOptions) {
  const auto expect = [&](const jit::source& code, bool cached, int value) {
    const auto program = device->compile(code);
    EXPECT_EQ(program->from_cache, cached) << code.text;
    EXPECT_EQ(result_of(*program), value);
  };
  expect({stores_n, {"-DN=1"}}, false, 1);
  expect({stores_n, {"-DN=1"}}, true, 1);
  expect({stores_n, {"-DN=2"}}, false, 2);
  expect({stores_n + " ", {"-DN=1"}}, false, 1);
  expect({stores_n, {"-DN=1"}, false}, false, 1);
  for (const auto& file : std::filesystem::directory_iterator(cache.path)) {
    std::filesystem::resize_file(file, file.file_size() / 2);
  }
  expect({stores_n, {"-DN=1"}}, false, 1);
  expect({stores_n, {"-DN=1"}}, true, 1);
}

TEST_P(KernelText, SeesAnIncludedFileChange) {
  for (const int value : {3, 4}) {
    std::ofstream(cache.path / "n.h") << "#define N " << value << "\n";
    const jit::source code{"#include \"n.h\"\n" + stores_n, {"-I" + cache.path.string()}};
    EXPECT_EQ(result_of(*device->compile(code)), value);
  }
}

TEST_P(KernelText, ShowsTheLogAndTheMissingKernel) {
  EXPECT_THAT([&] { device->compile({"\n\nint f() { return no_such_name; }"}); },
              ThrowsMessage<sheaf::compile_error>(
                  testing::AllOf(HasSubstr("no_such_name"), testing::ContainsRegex("[:(]3[:)]"))));
  EXPECT_THAT([&] { device->compile({stores_n, {"-DN=1"}})->find("other"); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("'other'")));
}

INSTANTIATE_TEST_SUITE_P(On, KernelText, testing::Values("opencl", "cuda"),
                         [](const auto& test) { return test.param; });

TEST(Devices, ThatAreUnknownOrAbsentListTheOthers) {
  for (const char* name : {"metal", "opencl:", "opencl:-1", "opencl:0x", ""}) {
    EXPECT_THAT([&] { jit::open(name); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("opencl:0 (")));
  }
  EXPECT_THAT([] { jit::open("opencl:99"); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("opencl:0 (")));
}

#if defined(WITH_NVRTC)
TEST(Nvrtc, CompilesTheDialectWithNoGpu) {
  jit::source code = every_word;
  code.use_cache = false;
  // The last is newer than the compiler, and gets PTX.
  for (const int capability : {75, 90, 990}) {
    EXPECT_NE(jit::open_cuda_compiler(capability)->compile(code), nullptr);
  }
  EXPECT_THAT([] { jit::open_cuda_compiler(90)->compile({"int f() { return nope; }"}); },
              ThrowsMessage<sheaf::compile_error>(HasSubstr("nope")));
  EXPECT_THAT([&] { jit::open_cuda_compiler(35)->compile(code); },
              ThrowsMessage<sheaf::device_error>(HasSubstr("capability 35")));
}
#endif

}  // namespace
