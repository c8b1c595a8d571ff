#include "nvrtc.hpp"

#include <algorithm>
#include <memory>

#include "../fail.hpp"
#include "../shared_library.hpp"

namespace sheaf::detail::nvrtc {
namespace {

struct library {
  using status = int;
  using handle = void*;
  static constexpr status bad_option = 5;
  static constexpr status bad_source = 6;

  /// A pair of functions that give one of a program's outputs.
  struct output {
    status (*size)(handle, std::size_t*);
    status (*copy)(handle, char*);
  };

  library() {
    const shared_library bind("libnvrtc.so.13", "sheaf: NVRTC");
    if (!bind.loaded()) fail("sheaf: NVRTC 13 isn't on the library path ({})", bind.absence());
    bind(version, "nvrtcVersion");
    bind(error_text, "nvrtcGetErrorString");
    bind(count_targets, "nvrtcGetNumSupportedArchs");
    bind(list_targets, "nvrtcGetSupportedArchs");
    bind(create, "nvrtcCreateProgram");
    bind(destroy, "nvrtcDestroyProgram");
    bind(compile, "nvrtcCompileProgram");
    bind(log.size, "nvrtcGetProgramLogSize");
    bind(log.copy, "nvrtcGetProgramLog");
    bind(cubin.size, "nvrtcGetCUBINSize");
    bind(cubin.copy, "nvrtcGetCUBIN");
    bind(ptx.size, "nvrtcGetPTXSize");
    bind(ptx.copy, "nvrtcGetPTX");
  }

  static const library& get() {
    static const library once;
    return once;
  }

  void check(status result) const {
    if (result != 0) fail("sheaf: NVRTC failed: {}", error_text(result));
  }

  std::string read(handle program, const output& which) const {
    std::size_t bytes = 0;
    check(which.size(program, &bytes));
    std::string contents(bytes, '\0');
    check(which.copy(program, contents.data()));
    return contents;
  }

  /// The newest that is no newer than `capability`.
  int target_for(int capability) const {
    int count = 0;
    check(count_targets(&count));
    std::vector<int> targets(count);
    check(list_targets(targets.data()));
    std::erase_if(targets, [=](int target) { return target > capability; });
    if (targets.empty()) fail("sheaf: NVRTC 13 can't compile for capability {}", capability);
    return std::ranges::max(targets);
  }

  status (*version)(int*, int*) = nullptr;
  const char* (*error_text)(status) = nullptr;
  status (*count_targets)(int*) = nullptr;
  status (*list_targets)(int*) = nullptr;
  status (*create)(handle*, const char*, const char*, int, const char* const*,
                   const char* const*) = nullptr;
  status (*destroy)(handle*) = nullptr;
  status (*compile)(handle, int, const char* const*) = nullptr;
  output log{};
  output cubin{};
  output ptx{};
};

}  // namespace

std::string version() {
  const library& api = library::get();
  int major = 0;
  int minor = 0;
  api.check(api.version(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

std::string compile(const std::string& text, std::vector<std::string> options, int capability) {
  const library& api = library::get();
  const int target = api.target_for(capability);
  const bool native = target == capability;
  options.push_back(fmt::format("--gpu-architecture={}_{}", native ? "sm" : "compute", target));
  options.emplace_back("--device-as-default-execution-space");
  options.emplace_back("--no-cache");  // Its own cache would start the driver, and repeat ours.
  const auto sets_fusing = [](const std::string& one) { return one.find("-fmad") <= 1; };
  if (std::ranges::none_of(options, sets_fusing)) options.emplace_back("--fmad=false");
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), [](const auto& one) { return one.c_str(); });

  library::handle program = nullptr;
  api.check(api.create(&program, text.c_str(), "kernel", 0, nullptr, nullptr));
  const std::unique_ptr<library::handle, decltype(api.destroy)> owner(&program, api.destroy);
  const library::status result = api.compile(program, static_cast<int>(words.size()), words.data());
  if (result == library::bad_source || result == library::bad_option) {
    std::string log = api.read(program, api.log);
    std::erase(log, '\0');
    throw compile_error(fmt::format("sheaf: NVRTC refuses the {}:\n{}",
                                    result == library::bad_source ? "source" : "options", log));
  }
  api.check(result);
  return api.read(program, native ? api.cubin : api.ptx);
}

}  // namespace sheaf::detail::nvrtc
