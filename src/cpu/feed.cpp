#include <sheaf/cpu/feed.hpp>

namespace sheaf::detail {

reading far_reading() {
#if defined(__x86_64__)
  if (__builtin_cpu_is("intel")) return reading::many_streams;
#endif
  return reading::one_stream;
}

}  // namespace sheaf::detail
