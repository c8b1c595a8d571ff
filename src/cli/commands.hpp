// The program's commands. Each returns the exit status, and throws if it can't run.
#pragma once

#include <sheaf/verify/run.hpp>

namespace sheaf::cli {

constexpr int succeeded = 0;
constexpr int found_failures = 1;
constexpr int could_not_run = 2;

struct verify_request {
  verify::options how;
  std::vector<std::string> functions;
  std::vector<std::string> types;
  /// As MIN:MAX.
  std::vector<std::string> domains;
  bool list = false;

  std::string source;
  std::vector<std::string> headers;
  std::string entry;
  std::string reference;
  std::optional<double> ulp;
  bool strict_edges = false;

  std::string json;
  std::string html;
};

int verify_command(const verify_request& asked);
int devices_command();

}  // namespace sheaf::cli
