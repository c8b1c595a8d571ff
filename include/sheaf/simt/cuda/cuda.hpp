#pragma once

#include <sheaf/simt/device_backend.hpp>

#include <optional>

struct CUstream_st;

namespace sheaf {

struct cuda_options {
  /// The default is the stream's device, or else the calling thread's current one.
  std::optional<int> device{};
  /// A `cudaStream_t` of the caller's, which must outlive the work. The default is a stream of
  /// Sheaf's own, which is ordered with CUDA's default stream.
  std::optional<CUstream_st*> stream{};
};

/// An NVIDIA GPU. Calls are ordered on one stream, and wait only for what the host must have.
/// Any file may hold one, but only files that nvcc compiles can launch on it.
class cuda : public detail::device_executor {
 public:
  static constexpr bool is_gpu = true;

  /// Throws device_error if there is no driver, or no such device.
  cuda() : cuda(cuda_options{}) {}
  explicit cuda(const cuda_options& options);

  int device() const { return device_; }
  CUstream_st* stream() const { return stream_; }
  /// The scratch memory that a group may have.
  std::int64_t scratch_bytes() const { return scratch_bytes_; }

 private:
  struct opened;
  explicit cuda(const opened& parts);

  int device_;
  CUstream_st* stream_;
  std::int64_t scratch_bytes_;
};

namespace detail {

template <>
struct backend<cuda> : device_backend<cuda> {};
template <>
struct group_backend<cuda> : device_backend<cuda> {};

#if !defined(__CUDACC__)
template <class Kernel>
void launch_kernel(const cuda&, queue_call&, const launch_shape&, const Kernel&) {
  static_assert(sizeof(Kernel) == 0,
                "sheaf: only a file that nvcc compiles can launch on sheaf::cuda.");
}
#endif

}  // namespace detail
}  // namespace sheaf

#if defined(__CUDACC__)
#include <sheaf/simt/cuda/launch.hpp>
#endif
