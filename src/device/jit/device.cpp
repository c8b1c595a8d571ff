#include "device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "../fail.hpp"
#include "backends.hpp"
#include "cache.hpp"
#include "dialect.hpp"

namespace sheaf::detail::jit {
namespace {

/// A cache's key can't cover a file that the compiler reads by itself.
bool may_read_files(std::string text) {
  // A backslash, or its trigraph, may splice a directive's name from several lines.
  std::erase_if(text, [](char c) {
    return std::string_view("\\?/ \t\r\n").find(c) != std::string_view::npos;
  });
  return std::ranges::any_of(
      std::array{"include", "import", "imacros", "embed"},
      [&](const char* word) { return text.find(word) != std::string::npos; });
}

std::string known_devices() {
  std::string names = "cpu";
  for (const auto list : {list_opencl, list_cuda}) {
    try {
      for (const device_traits& found : list()) {
        names += fmt::format(", {} ({})", found.id, found.name);
      }
    } catch (const device_error& broken) {
      names += fmt::format(" [{}]", broken.what());
    }
  }
  return names;
}

std::optional<int> ordinal_in(std::string_view id, std::string_view family) {
  if (id == family) return 0;
  if (!id.starts_with(fmt::format("{}:", family))) return std::nullopt;
  id.remove_prefix(family.size() + 1);
  int ordinal = 0;
  const auto [end, error] = std::from_chars(id.begin(), id.end(), ordinal);
  if (error != std::errc{} || end != id.end() || ordinal < 0) return std::nullopt;
  return ordinal;
}

}  // namespace

std::unique_ptr<program> device::compile(const source& code) {
  const std::string text = fmt::format("{}#line 1\n{}", dialect(traits_.speaks), code.text);
  const std::string options = fmt::format("{}", fmt::join(code.options, "\n"));
  if (!code.use_cache || may_read_files(code.text + options))
    return build(text, code.options, nullptr);

  const kernel_cache cache = kernel_cache::of_user();
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", traits_.name, traits_.driver,
                                      traits_.version, compiler(), options.size(), options, text);
  if (const std::optional<std::string> kept = cache.find(key)) {
    try {
      std::unique_ptr<program> loaded = load(*kept, code.options);
      loaded->from_cache = true;
      return loaded;
    } catch (const device_error&) {  // NOLINT(bugprone-empty-catch): a new binary replaces it.
    }
  }
  std::string binary;
  std::unique_ptr<program> built = build(text, code.options, &binary);
  if (!binary.empty()) cache.store(key, binary);
  return built;
}

std::unique_ptr<device> open(std::string_view id) {
  try {
    if (const auto ordinal = ordinal_in(id, "opencl")) return open_opencl(*ordinal);
    if (const auto ordinal = ordinal_in(id, "cuda")) return open_cuda(*ordinal);
  } catch (const device_error& error) {
    fail("{}. The devices here are: {}", error.what(), known_devices());
  }
  throw std::invalid_argument(fmt::format(
      "sheaf: unknown device '{}': give cpu, opencl, opencl:N, cuda or cuda:N. The devices here "
      "are: {}",
      id, known_devices()));
}

}  // namespace sheaf::detail::jit
