// Sheaf beside a user's own CUDA calls.
#include <cuda/support.hpp>

namespace {

using namespace support;
using Interop = WithGpu;

constexpr int n = 100'000;

/// Halves x, and leaves its sum of squares and its last prefix in `totals`.
template <class E>
void solver_step(const E& on, std::span<double> x, std::span<double> prefixes, double* totals) {
  const sheaf::sum<double> sum;
  sheaf::parallel_for(on, sheaf::range(n),
                      [=] SHEAF_FN(int i) { x[i] = (0.5 * x[i]) + totals[0] * 1e-12; });
  sheaf::parallel_reduce(
      on, sheaf::range(n), sum, [=] SHEAF_FN(int i) { return x[i] * x[i]; }, sheaf::into(totals));
  sheaf::inclusive_scan(on, x, prefixes, sum, sheaf::into(totals + 1));
}

struct solver {
  template <class E>
  auto stepper(const E& on) {
    return [&on, values = x.read_write(on), room = prefixes.write(on),
            out = totals.read_write(on)] { solver_step(on, values, room, out.data()); };
  }

  sheaf::buffer<double> x{noisy<double>(n)};
  sheaf::buffer<double> prefixes{n};
  sheaf::buffer<double> totals{2, 0.0};
};

template <class E>
std::vector<double> after_three_steps(const E& on) {
  solver state;
  const auto step = state.stepper(on);
  for (int k = 0; k < 3; ++k) step();
  return contents(state.totals);
}

TEST(FromNvcc, TheCpuAndTheSimulatorAgree) {
  EXPECT_EQ(after_three_steps(sheaf::cpu{}), after_three_steps(sheaf::sim{}));
}

TEST_F(Interop, AGraphReplaysASolverStep) {
  cudaStream_t stream = nullptr;
  ASSERT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  {
    const sheaf::cuda gpu{{.stream = stream}};
    solver state;
    const auto step = state.stepper(gpu);

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step();
    EXPECT_THAT([&] { sheaf::reduce(gpu, state.x.read(gpu), sheaf::sum<double>{}); },
                fails("a graph is being captured, which can't hold a result for the host"));
    ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
    ASSERT_CUDA(cudaGraphInstantiate(&replay, graph));
    for (int k = 0; k < 3; ++k) ASSERT_CUDA(cudaGraphLaunch(replay, stream));

    EXPECT_EQ(contents(state.totals), after_three_steps(sheaf::cpu{}));
    ASSERT_CUDA(cudaGraphExecDestroy(replay));
    ASSERT_CUDA(cudaGraphDestroy(graph));
  }
  ASSERT_CUDA(cudaStreamDestroy(stream));
}

TEST_F(Interop, RawPointersAreOrderedWithTheDefaultStream) {
  const std::vector<float> values = noisy<float>(n);
  float* there = nullptr;
  ASSERT_CUDA(cudaMalloc(&there, (n + 1) * sizeof(float)));
  ASSERT_CUDA(cudaMemcpy(there, values.data(), n * sizeof(float), cudaMemcpyHostToDevice));
  for (const sheaf::cuda& gpu : {sheaf::cuda{}, sheaf::cuda{{.device = 0, .stream = nullptr}}}) {
    ASSERT_CUDA(cudaMemset(there + n, 0, sizeof(float)));
    sheaf::reduce(gpu, std::span(there, n), sheaf::sum<float>{}, sheaf::into(there + n));
    float total = 0;
    ASSERT_CUDA(cudaMemcpy(&total, there + n, sizeof total, cudaMemcpyDeviceToHost));
    EXPECT_EQ(total, oracle::reduce(values, 32, 0.0F, std::plus<>{}));
  }
  ASSERT_CUDA(cudaFree(there));
}

/// Its own shared memory leaves no room for the most scratch that a group may have.
void launch_with_too_much_shared_memory(const sheaf::cuda& gpu, int* out) {
  sheaf::nd_range space(32, 32);
  static_cast<void>(space.add_scratch<char>(gpu.scratch_bytes()));
  sheaf::parallel_for(gpu, space, [=] SHEAF_FN([[maybe_unused]] sheaf::nd_item<1> item) {
    [[maybe_unused]] int* const target = out;
#if defined(__CUDA_ARCH__)
    __shared__ int own[8192];
    own[item.local_id(0)] = 1;
    item.barrier();
    target[0] = own[target[0]];
#endif
  });
}

TEST_F(Interop, AFailedLaunchNamesItsCause) {
  const sheaf::cuda gpu;
  sheaf::buffer<int> out(1, 0);
  EXPECT_THAT([&] { launch_with_too_much_shared_memory(gpu, out.read_write(gpu).data()); },
              fails("sheaf::parallel_for: the launch failed: .*cudaError"));
  ASSERT_CUDA(cudaGetLastError());
  EXPECT_EQ(sheaf::reduce(gpu, std::vector{1, 2}, sheaf::sum<int>{}), 3);
}

double sum_of_four(const sheaf::cuda& gpu, std::span<const double, 4> x, double factor) {
  return sheaf::parallel_reduce(gpu, sheaf::range(4), sheaf::sum<double>{},
                                [=] SHEAF_FN(int i) { return x[i] * factor; });
}

TEST_F(Interop, CapturesThatNvccMisplacesNeverGiveAWrongResult) {
  const sheaf::cuda gpu;
  const sheaf::buffer<double> ones(4, 1.0);
  try {
    EXPECT_EQ(sum_of_four(gpu, ones.read(gpu).first<4>(), 2.5), 10);
  } catch (const std::invalid_argument& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("capture no std::span of fixed extent"));
  }
}

}  // namespace
