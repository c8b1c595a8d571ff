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
  pool_ = std::make_unique<runner_pool>(how);
  traits_ = pool_->traits();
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
  std::shared_ptr<runner_pool::kernel> kernel;
  if (pool_ != nullptr) {
    const auto sources =
        own_ != nullptr ? std::span(own_->sources) : std::span<const source_text>{};
    kernel = std::make_shared<runner_pool::kernel>(
        *pool_,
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
