#include "gpu.hpp"

#include <map>
#include <mutex>

#include "../fail.hpp"

namespace sheaf::detail {
namespace {

/// While any graph is captured, the driver refuses allocations and waits unless a thread says that
/// it knows them to be apart from the graph.
class outside_capture {
 public:
  explicit outside_capture(const cuda_driver& api)
      : api_(api), entered_(api.exchange_capture_mode(&mode_) == cuda_driver::success) {}
  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;
  ~outside_capture() {
    if (entered_) api_.exchange_capture_mode(&mode_);
  }

 private:
  const cuda_driver& api_;
  int mode_ = cuda_driver::relaxed_capture;
  bool entered_;
};

class stream_queue final : public queue {
 public:
  stream_queue(gpu& device, cuda_driver::stream stream) : queue(device), stream_(stream) {}
  stream_queue(const stream_queue&) = delete;
  stream_queue& operator=(const stream_queue&) = delete;

  // Buffers take a queue that is gone for finished. Its stream may be gone too, so it waits for
  // the whole device. A failure stays with the context, and the next call reports it.
  ~stream_queue() override {
    try {
      const space_guard current(space);
      api_.wait_for_context();
    } catch (const device_error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  void enqueue_upload(void* to, const void* from, std::size_t bytes) override {
    api_.check(api_.upload(to, from, bytes, stream_), "copying to the device");
  }
  void enqueue_zero(void* block, std::size_t bytes) override {
    api_.check(api_.fill(block, 0, bytes, stream_), "clearing scratch memory");
  }
  void drain() override { api_.check(api_.wait_for_stream(stream_), "a kernel or a copy"); }
  bool capturing() override {
    int state = 0;
    api_.check(api_.capture_status(stream_, &state), "looking at the stream");
    return state != 0;
  }

  const cuda_driver& api_ = cuda_driver::get();
  cuda_driver::stream stream_;
};

int device_of(const cuda_driver& api, cuda_driver::context context) {
  constexpr const char* doing = "finding the device";
  int device = 0;
  api.check(api.push_context(context), doing);
  const cuda_driver::status result = api.context_device(&device);
  api.check(api.pop_context(&context), doing);
  api.check(result, doing);
  return device;
}

}  // namespace

gpu& gpu::at(int ordinal) {
  static std::mutex mutex;
  // Never destroyed: the driver may shut down first.
  static auto* const opened = new std::map<int, gpu*>;
  const std::scoped_lock lock(mutex);
  const auto found = opened->find(ordinal);
  return *(found != opened->end() ? found : opened->emplace(ordinal, new gpu(ordinal)).first)
              ->second;
}

gpu& gpu::current() {
  const cuda_driver& api = cuda_driver::get();
  cuda_driver::context context = nullptr;
  api.check(api.current_context(&context), "finding the device");
  return at(context != nullptr ? device_of(api, context) : 0);
}

gpu& gpu::of(cuda_driver::stream stream) {
  const cuda_driver& api = cuda_driver::get();
  cuda_driver::context context = nullptr;
  api.check(api.stream_context(stream, &context), "finding the stream's device");
  return at(device_of(api, context));
}

gpu::gpu(int index) : ordinal(index), api_(cuda_driver::get()) {
  const auto check = [this](int result) { api_.check(result, "opening the device"); };
  int count = 0;
  check(api_.device_count(&count));
  if (ordinal < 0 || ordinal >= count) {
    fail("sheaf::cuda: there is no device {}: the driver finds {}", ordinal, count);
  }
  int device = 0;
  check(api_.device_at(&device, ordinal));
  check(api_.device_attribute(&most_shared_bytes, cuda_driver::most_shared_bytes, device));
  check(api_.retain_primary_context(&context_, device));
  const space_guard current(*this);
  check(api_.create_stream(&main_stream, cuda_driver::blocking_stream));
  check(api_.create_stream(&side_stream_, cuda_driver::non_blocking_stream));
  check(api_.create_stream(&copy_stream, cuda_driver::non_blocking_stream));
  main_queue = wrap(main_stream);
}

std::shared_ptr<queue> gpu::wrap(cuda_driver::stream stream) {
  return std::make_shared<stream_queue>(*this, stream);
}

void gpu::push() { api_.check(api_.push_context(context_), "selecting the device"); }

void gpu::pop() noexcept {
  cuda_driver::context popped = nullptr;
  api_.pop_context(&popped);  // It fails only if the driver has shut down.
}

void* gpu::allocate(std::size_t bytes, std::size_t /*alignment*/, memory_kind kind) {
  const outside_capture apart(api_);
  void* block = nullptr;
  const cuda_driver::status result =
      kind == memory_kind::device ? api_.allocate(&block, bytes)
                                  : api_.allocate_host(&block, bytes, cuda_driver::mapped_memory);
  if (result == cuda_driver::out_of_memory) {
    fail("sheaf::cuda: out of memory for {} bytes on device {}", bytes, ordinal);
  }
  api_.check(result, "allocating memory");
  return block;
}

// A destructor can't report. Freeing fails after a kernel has, which the next call then reports.
void gpu::release(void* block, memory_kind kind) noexcept {
  if (block == nullptr || api_.push_context(context_) != cuda_driver::success) return;
  {
    const outside_capture apart(api_);
    (kind == memory_kind::device ? api_.release : api_.release_host)(block);
  }
  pop();
}

bool gpu::holds(const void* address) {
  int attribute = cuda_driver::pointer_memory_type;
  unsigned type = 0;
  void* answer = &type;
  const cuda_driver::status result = api_.pointer_attributes(1, &attribute, &answer, address);
  if (result != cuda_driver::invalid_context) api_.check(result, "looking up a pointer");
  return type != 0;
}

void gpu::zero_now(void* block, std::size_t bytes) {
  const outside_capture apart(api_);
  api_.check(api_.fill(block, 0, bytes, side_stream_), "clearing scratch memory");
  api_.check(api_.wait_for_stream(side_stream_), "clearing scratch memory");
}

void gpu::download_now(void* to, const void* from, std::size_t bytes) {
  const outside_capture apart(api_);
  api_.check(api_.download(to, from, bytes, side_stream_), "copying to the host");
  api_.check(api_.wait_for_stream(side_stream_), "copying to the host");
}

}  // namespace sheaf::detail
