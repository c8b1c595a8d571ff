// Both ends of the talk with a worker. A request is a verb and its arguments, and an answer starts
// with the kind of exception, if there was one.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

#include "../values/scalar.hpp"
#include "channel.hpp"
#include "kernel_runner.hpp"

namespace sheaf::verify {
namespace {

namespace jit = detail::jit;
using std::to_string;

/// A compiler or a driver that takes this long to start is taken to hang.
constexpr double most_setup_seconds = 600;
/// A query's time includes its compiling, so it gets this many timeouts.
constexpr double timeouts_per_query = 30;

/// libstdc++ 12's ranges::copy takes a span byte by byte.
void copy(std::span<const std::byte> from, std::span<std::byte> to) {
  std::copy_n(from.data(), from.size(), to.data());
}

std::string to_flag(bool value) { return value ? "on" : ""; }

message to_words(const jit::device_traits& traits) {
  return {traits.id,
          traits.name,
          traits.driver,
          to_string(traits.version),
          to_flag(traits.speaks == jit::language::cuda),
          to_flag(traits.doubles),
          to_flag(traits.int64),
          to_flag(traits.float_subnormals),
          to_flag(traits.rounded_division),
          to_flag(traits.int64_atomics)};
}

jit::device_traits from_words(const message& words) {
  return {.id = words[0],
          .speaks = words[4].empty() ? jit::language::opencl : jit::language::cuda,
          .name = words[1],
          .driver = words[2],
          .version = std::stoi(words[3]),
          .doubles = !words[5].empty(),
          .int64 = !words[6].empty(),
          .int64_atomics = !words[9].empty(),
          .float_subnormals = !words[7].empty(),
          .rounded_division = !words[8].empty()};
}

class remote final : public kernel_runner {
 public:
  explicit remote(const options& how) : how_(how) { connect(); }

  jit::device_traits traits() const override { return traits_; }

  void load(int kernel, const jit::source& code) override {
    if (worker_ == nullptr) connect();
    message request = {"load", to_string(kernel), code.text, to_flag(code.use_cache)};
    request.insert(request.end(), code.options.begin(), code.options.end());
    ask(request, most_setup_seconds);
    kernels_[kernel] = {code, true};
  }

  void launch(int kernel, const batch& calls, std::uint32_t which, std::uint32_t items) override {
    if (const known& own = kernels_.at(kernel); !own.is_loaded) load(kernel, own.code);
    message request = {"launch", to_string(kernel), to_string(which), to_string(items),
                       to_string(static_cast<int>(calls.poison))};
    for (std::size_t k = 0; k < 3; ++k) {
      copy(calls.arguments[k], worker_->array(k, calls.arguments[k].size()));
      request.push_back(to_string(calls.arguments[k].size()));
    }
    for (const std::span<std::byte> results : calls.results)
      request.push_back(to_string(results.size()));
    ask(request, how_.timeout * (1 + (static_cast<double>(calls.count) / 0x1p16)));
    for (std::size_t k = 0; k < 2; ++k) {
      copy(worker_->array(3 + k, calls.results[k].size()), calls.results[k]);
    }
  }

  void unload(int kernel) override {
    if (kernels_.extract(kernel).mapped().is_loaded)
      ask({"unload", to_string(kernel)}, most_setup_seconds);
  }

  message answer_query(const std::string& name) override {
    if (worker_ == nullptr) connect();
    return ask({"query", name}, how_.timeout * timeouts_per_query);
  }

 private:
  struct known {
    jit::source code;
    bool is_loaded;
  };

  void connect() {
    worker_ = std::make_unique<channel>(how_.worker);
    traits_ =
        from_words(ask({"open", how_.device, to_flag(how_.compile_only), to_string(how_.capability),
                        to_flag(how_.use_cache), to_string(how_.samples), to_string(how_.seed)},
                       most_setup_seconds));
  }

  message ask(const message& request, double most_seconds) {
    try {
      worker_->send(request);
      const message answer = worker_->receive(most_seconds);
      if (answer[0].empty()) return {answer.begin() + 1, answer.end()};
      if (answer[0] == "compile") throw compile_error(answer[1]);
      if (answer[0] == "request") throw std::invalid_argument(answer[1]);
      throw device_error(answer[1]);
    } catch (const compile_error&) {
      throw;
    } catch (const device_error&) {
      // After a kernel's fault, a GPU's context refuses all else.
      worker_.reset();
      for (auto& [id, own] : kernels_) own.is_loaded = false;
      throw;
    }
  }

  const options& how_;
  std::unique_ptr<channel> worker_;
  jit::device_traits traits_;
  std::map<int, known> kernels_;
};

message answer_to(const message& request, const channel& checker,
                  std::unique_ptr<kernel_runner>& runner) {
  const auto number = [&](std::size_t k) { return std::stoi(request.at(k)); };
  if (request[0] == "open") {
    runner = local_runner({.device = request[1],
                           .samples = std::stoll(request[5]),
                           .seed = std::stoull(request[6]),
                           .compile_only = !request[2].empty(),
                           .capability = number(3),
                           .use_cache = !request[4].empty()});
    return to_words(runner->traits());
  }
  if (request[0] == "query") return runner->answer_query(request[1]);
  if (request[0] == "load") {
    runner->load(number(1),
                 {request[2], {request.begin() + 4, request.end()}, !request[3].empty()});
  } else if (request[0] == "launch") {
    const auto array = [&](std::size_t k) { return checker.array(k, number(5 + k)); };
    const batch calls{.arguments = {array(0), array(1), array(2)},
                      .results = {array(3), array(4)},
                      .poison = static_cast<std::byte>(number(4))};
    runner->launch(number(1), calls, number(2), number(3));
  } else {
    runner->unload(number(1));
  }
  return {};
}

}  // namespace

std::unique_ptr<kernel_runner> remote_runner(const options& how) {
  return std::make_unique<remote>(how);
}

void serve_runner() {
  const channel checker;
  std::unique_ptr<kernel_runner> runner;
  for (;;) {
    message answer;
    try {
      answer = answer_to(checker.receive(infinity), checker, runner);
      answer.insert(answer.begin(), "");
    } catch (const device_lost&) {
      std::_Exit(0);
    } catch (const compile_error& error) {
      answer = {"compile", error.what()};
    } catch (const std::invalid_argument& error) {
      answer = {"request", error.what()};
    } catch (const std::exception& error) {
      answer = {"device", error.what()};
    }
    checker.send(answer);
  }
}

}  // namespace sheaf::verify
