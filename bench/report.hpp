#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

#include "cells.hpp"

namespace bench {

/// The name under which one contender runs in one cell.
std::string run_name(const operation& op, index items, std::size_t contender);

/// Gathers the time of every run, and at the end prints the cells and the goals as Markdown.
class report : public benchmark::BenchmarkReporter {
 public:
  explicit report(std::vector<index> sizes) : sizes_(std::move(sizes)) {}

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  std::vector<index> sizes_;
  std::map<std::string, std::vector<double>> seconds_;
};

}  // namespace bench
