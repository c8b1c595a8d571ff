#include <algorithm>
#include <map>

#include "../queries/comparison.hpp"
#include "kernel_runner.hpp"

namespace sheaf::verify {
namespace {

namespace jit = detail::jit;

class local final : public kernel_runner {
 public:
  explicit local(const options& how)
      : how_(how),
        device_(how.compile_only && how.device == "cuda" ? jit::open_cuda_compiler(how.capability)
                                                         : jit::open(how.device)) {}

  jit::device_traits traits() const override { return device_->traits(); }

  void load(int kernel, const jit::source& code) override {
    loaded made{device_->compile(code)};
    if (how_.compile_only) return;
    made.kernel = made.program->find(kernel_name);
    made.group_size = std::min<std::size_t>(256, made.kernel->most_group_size());
    kernels_.emplace(kernel, std::move(made));
    // Some drivers finish compiling in the first launch, which would look like a hang later.
    launch(kernel, {}, 0, 0);
    device_->wait();
  }

  void launch(int kernel, const batch& calls, std::uint32_t which, std::uint32_t items) override {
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
    const loaded& own = kernels_.at(kernel);
    const std::size_t groups =
        std::max<std::size_t>(1, (items + own.group_size - 1) / own.group_size);
    own.kernel->launch({groups, own.group_size}, arguments);
    for (std::size_t k = 0; k < 2; ++k) {
      if (!calls.results[k].empty()) arrays_[3 + k]->read(calls.results[k], 0);
    }
  }

  void unload(int kernel) override { kernels_.erase(kernel); }

  message answer_query([[maybe_unused]] const std::string& name) override {
    if constexpr (has_queries) return answer_on_device(name, how_);
    throw device_error("sheaf verify: the worker was built without queries");
  }

 private:
  struct loaded {
    std::unique_ptr<jit::program> program;
    std::unique_ptr<jit::kernel> kernel{};
    std::size_t group_size = 1;
  };

  jit::memory& array(std::size_t k, std::size_t bytes) {
    if (arrays_[k] == nullptr || sizes_[k] < bytes) {
      arrays_[k] = device_->allocate(bytes);
      sizes_[k] = bytes;
    }
    return *arrays_[k];
  }

  options how_;
  std::unique_ptr<jit::device> device_;
  std::map<int, loaded> kernels_;
  std::array<std::unique_ptr<jit::memory>, 5> arrays_;
  std::array<std::size_t, 5> sizes_{};
};

}  // namespace

std::unique_ptr<kernel_runner> local_runner(const options& how) {
  return std::make_unique<local>(how);
}

}  // namespace sheaf::verify
