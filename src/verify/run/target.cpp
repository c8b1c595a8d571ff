#include "target.hpp"

#include <sheaf/cpu/cpu.hpp>

#include <unistd.h>

#include <algorithm>

#include "../values/reject.hpp"
#include "kernel_text.hpp"

namespace sheaf::verify {
namespace {

namespace jit = detail::jit;

void run_on_host(const subject& function, const batch& calls) {
  for (std::size_t i = 0; i < calls.count; ++i) {
    point input{};
    for (std::size_t k = 0; k < function.parameters.size(); ++k) {
      input[k] = load(calls.arguments[k], function.parameters[k].type, i);
    }
    const call at = function.call_of(input);
    for (std::size_t k = 0; k < function.results.size(); ++k) {
      store(calls.results[k], function.results[k], i, function.formulas[k].host(at));
    }
  }
}

}  // namespace

/// A kernel and its arrays. It holds the lock whenever it touches the device.
class target::loaded_kernel {
 public:
  loaded_kernel(target& on, const jit::source& code) : on_(on) {
    const std::scoped_lock lock(on_.mutex_);
    auto made = std::make_unique<parts>();
    made->program = on_.device_->compile(code);
    if (!on_.how_.compile_only) {
      made->kernel = made->program->find(kernel_name);
      group_size_ = std::min<std::size_t>(256, made->kernel->most_group_size());
    }
    parts_ = std::move(made);
  }
  loaded_kernel(const loaded_kernel&) = delete;
  loaded_kernel& operator=(const loaded_kernel&) = delete;
  ~loaded_kernel() {
    const std::scoped_lock lock(on_.mutex_);
    parts_.reset();
  }

  void launch(const batch& calls, std::uint32_t which, std::uint32_t items) {
    const std::scoped_lock lock(on_.mutex_);
    std::vector<jit::argument> arguments;
    arguments.reserve(7);
    for (std::size_t k = 0; k < 3; ++k) {
      jit::memory& block = array(k, calls.arguments[k].size());
      if (!calls.arguments[k].empty()) block.write(calls.arguments[k], 0);
      arguments.emplace_back(block);
    }
    for (std::size_t k = 0; k < 2; ++k) {
      jit::memory& block = array(3 + k, calls.results[k].size());
      if (!calls.results[k].empty()) block.fill(calls.poison, calls.results[k].size());
      arguments.emplace_back(block);
    }
    arguments.insert(arguments.end(), {items, which});
    parts_->kernel->launch({(items + group_size_ - 1) / group_size_, group_size_}, arguments);
    for (std::size_t k = 0; k < 2; ++k) {
      if (!calls.results[k].empty()) parts_->arrays[3 + k]->read(calls.results[k], 0);
    }
  }

 private:
  struct parts {
    std::unique_ptr<jit::program> program;
    std::unique_ptr<jit::kernel> kernel;
    std::array<std::unique_ptr<jit::memory>, 5> arrays;
    std::array<std::size_t, 5> sizes{};
  };

  jit::memory& array(std::size_t k, std::size_t bytes) {
    if (parts_->arrays[k] == nullptr || parts_->sizes[k] < bytes) {
      parts_->arrays[k] = on_.device_->allocate(bytes);
      parts_->sizes[k] = bytes;
    }
    return *parts_->arrays[k];
  }

  target& on_;
  std::unique_ptr<parts> parts_;
  std::size_t group_size_ = 1;
};

jit::device_traits host_traits() {
  std::array<char, 64> library{};
  confstr(_CS_GNU_LIBC_VERSION, library.data(), library.size());
  return {.id = "cpu",
          .name = "the host's C library",
          .driver = library.data(),
          .compute_units = static_cast<std::size_t>(cpu{}.threads())};
}

target::target(const options& how, const description* own) : how_(how), own_(own) {
  const bool is_functor = own != nullptr && own->launch;
  if (is_functor || how.device == "cpu") {
    if (own != nullptr && !is_functor)
      reject("the device 'cpu' compiles no source: give opencl or cuda");
    if (how.compile_only || how.flush_subnormals || !how.build_options.empty()) {
      reject("nothing is compiled for '{}' here, so it takes no compiler options", how.device);
    }
    traits_ =
        is_functor ? jit::device_traits{.id = how.device, .name = "a functor"} : host_traits();
    if (how.device == "cuda") rules_ = standard::cuda;
    return;
  }
  device_ = how.compile_only && how.device == "cuda" ? jit::open_cuda_compiler(how.capability)
                                                     : jit::open(how.device);
  traits_ = device_->traits();
  rules_ = traits_.speaks == jit::language::cuda ? standard::cuda : standard::opencl;
}

std::vector<std::string> target::build_options(const subject& function) const {
  std::vector<std::string> words;
  if (how_.flush_subnormals) {
    words.emplace_back(rules_ == standard::cuda ? "--ftz=true" : "-cl-denorms-are-zero");
  }
  if (rules_ == standard::opencl) {
    if (function.quirks.rounded_division)
      words.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
    if (function.quirks.least_opencl > 0) {
      words.push_back(fmt::format("-cl-std=CL{}.0", traits_.version / 100));
    }
  }
  words.insert(words.end(), how_.build_options.begin(), how_.build_options.end());
  return words;
}

std::vector<launcher> target::prepare(std::span<const subject> functions) {
  std::shared_ptr<loaded_kernel> kernel;
  if (compiles()) {
    const auto sources =
        own_ != nullptr ? std::span(own_->sources) : std::span<const source_text>{};
    kernel = std::make_shared<loaded_kernel>(
        *this,
        jit::source{kernel_text(functions, sources), build_options(functions[0]), how_.use_cache});
  }
  std::vector<launcher> launchers(how_.compile_only ? 0 : functions.size());
  for (std::size_t k = 0; k < launchers.size(); ++k) {
    launchers[k] = [this, kernel, k, &function = functions[k]](const batch& calls) {
      if (kernel != nullptr) {
        const std::size_t items = calls.count / (function.quirks.whole_vector ? 1 : calls.width);
        kernel->launch(calls, case_of(k, calls.width), static_cast<std::uint32_t>(items));
      } else if (own_ != nullptr) {
        const std::scoped_lock lock(mutex_);
        own_->launch(calls);
      } else {
        run_on_host(function, calls);
      }
    };
  }
  return launchers;
}

}  // namespace sheaf::verify
