#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "../verify/values/reject.hpp"
#include "commands.hpp"
#include "progress_bar.hpp"

namespace sheaf::cli {
namespace {

using verify::reject;

std::string last_error() { return std::generic_category().message(errno); }

verify::domain parse_domain(const std::string& text) {
  const auto bound = [&](const std::string& number) -> std::optional<verify::wide> {
    if (number.empty()) return std::nullopt;
    char* end = nullptr;
    const verify::wide value = std::strtold(number.c_str(), &end);
    if (*end != '\0') reject("'{}' in the domain '{}' is no number", number, text);
    return value;
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) reject("the domain '{}' is not MIN:MAX", text);
  return {.min = bound(text.substr(0, colon)), .max = bound(text.substr(colon + 1))};
}

verify::source_text read_source(const std::string& path) {
  constexpr std::streamsize most = 16 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text(most + 1, '\0');
  file.read(text.data(), most + 1);
  if (file.gcount() > most) reject("{} is longer than 16 MiB", path);
  if (!file.eof()) reject("can't read {}: {}", path, last_error());
  text.resize(file.gcount());
  if (text.find('\0') != std::string::npos) reject("{} is not UTF-8 text", path);
  return {text, path};
}

verify::description describe(const verify_request& asked, std::vector<verify::domain> domains) {
  verify::description own{.name = asked.entry,
                          .like = asked.reference,
                          .types = asked.types,
                          .domains = std::move(domains),
                          .ulp = asked.ulp,
                          .strict_edges = asked.strict_edges,
                          .command = {"--source=" + asked.source, "--entry", asked.entry,
                                      "--reference", asked.reference}};
  for (const std::string& header : asked.headers) {
    own.sources.push_back(read_source(header));
    own.command.push_back("--header=" + header);
  }
  own.sources.push_back(read_source(asked.source));
  if (asked.ulp) own.command.insert(own.command.end(), {"--ulp", fmt::format("{}", *asked.ulp)});
  if (asked.strict_edges) own.command.emplace_back("--strict-edges");
  return own;
}

/// A long run shouldn't end in finding that its report has nowhere to go.
void check_writable(const std::string& path) {
  if (path.empty() || path == "-") return;
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path));
  if (!std::ofstream(path, std::ios::app)) reject("can't write {}: {}", path, last_error());
  if (!existed) std::filesystem::remove(path);
}

/// A report must overwrite neither the other one nor a source.
void check_distinct(const verify_request& asked) {
  namespace fs = std::filesystem;
  std::vector<std::string> taken = asked.headers;
  taken.push_back(asked.source);
  for (const std::string& report : {asked.json, asked.html}) {
    for (const std::string& other : taken) {
      if (report.empty() || other.empty()) continue;
      std::error_code absent;
      if (fs::equivalent(report, other, absent) ||
          fs::weakly_canonical(fs::absolute(report)) == fs::weakly_canonical(fs::absolute(other))) {
        reject("a report can't go to {}, which this run also uses for something else", report);
      }
    }
    taken.push_back(report);
  }
}

void write_report(const std::string& path, const std::string& text) {
  if (path == "-") {
    fmt::print("{}", text);
    if (std::fflush(stdout) != 0) reject("can't write the report: {}", last_error());
    return;
  }
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) reject("can't write {}: {}", path, last_error());
}

verify::report run(const verify_request& asked) {
  std::vector<verify::domain> domains(asked.domains.size());
  std::ranges::transform(asked.domains, domains.begin(), parse_domain);
  progress_bar bar;
  verify::options how = asked.how;
  if (isatty(STDERR_FILENO) != 0) {
    how.progress = [&bar](double done, std::string_view running) { bar.show(done, running); };
  }
  if (!asked.source.empty()) return verify::run(describe(asked, domains), how);
  return verify::run(verify::builtins{asked.functions, asked.types, domains}, how);
}

}  // namespace

int verify_command(const verify_request& asked) {
  if (asked.list) {
    for (const verify::builtin_info& known : verify::list_builtins()) {
      fmt::print("{:<16}{}\n", known.name, fmt::join(known.types, " "));
    }
    return succeeded;
  }
  check_distinct(asked);
  check_writable(asked.json);
  check_writable(asked.html);
  const verify::report found = run(asked);

  std::FILE* const out = asked.json == "-" || asked.html == "-" ? stderr : stdout;
  fmt::print(out, "{}", to_text(found));
  const auto is_sampled = [](const verify::result& row) { return row.max_ulp && !row.exhaustive; };
  if (asked.how.exhaustive && std::ranges::any_of(found.results, is_sampled)) {
    fmt::print(out, "Functions with more than 2^32 inputs were only sampled.\n");
  }
  std::fflush(out);
  if (!asked.json.empty()) write_report(asked.json, to_json(found));
  if (!asked.html.empty()) write_report(asked.html, to_html(found));

  if (found.count(verify::status::fail) > 0) return found_failures;
  if (found.count(verify::status::skipped) == std::ssize(found.results) && found.compiled == 0) {
    reject("nothing ran: {}", found.results.front().reason);
  }
  return succeeded;
}

}  // namespace sheaf::cli
