// Checks sheaf::moments against NIST's Statistical Reference Datasets for univariate statistics
// and for the analysis of variance (one column per group). Usage: nist FOLDER
#include <fmt/format.h>
#include <sheaf/sheaf.hpp>

#include <algorithm>
#include <cmath>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct data_set {
  std::vector<std::string> lines;
  std::map<int, std::vector<double>> columns;

  /// The number that ends the line with this label, or NaN.
  double certified(std::string_view label) const {
    const auto line = std::ranges::find_if(
        lines, [&](const std::string& text) { return text.find(label) != std::string::npos; });
    if (line == lines.end()) return std::numeric_limits<double>::quiet_NaN();
    return std::stod(line->substr(line->find_last_of(" :", line->find_last_of("0123456789")) + 1));
  }
};

data_set read(const std::filesystem::path& path) {
  data_set set;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    set.lines.push_back(line);
    if (line.starts_with("Data:")) set.columns.clear();  // The last such line opens the data.
    std::istringstream fields(line);
    int column = 0;
    for (double value = 0; fields >> value;) set.columns[column++].push_back(value);
  }
  // Several columns are headed by their numbers.
  for (auto& [column, values] : set.columns) {
    if (set.columns.size() > 1) values.erase(values.begin());
  }
  return set;
}

/// The certificate is for the decimal text, and reading that as doubles moves each value by up to
/// half a unit in its last place. That much is allowed, and the certificate's own 15 digits.
bool compare(const std::string& name, const char* what, double got, double certified,
             double magnitude) {
  const double allowed = (std::abs(magnitude) * 0x1p-53) + (std::abs(certified) * 1e-14);
  const bool matches = std::abs(got - certified) <= allowed;
  fmt::print("{:<10}{:<20}{:>22.15g}{:>22.15g}  {}\n", name, what, got, certified,
             matches ? "ok" : "DIFFERS");
  return matches;
}

bool check(const std::string& name, const data_set& set) {
  const sheaf::cpu cpu;
  const sheaf::statistics first = sheaf::reduce(cpu, set.columns.at(0), sheaf::moments<double>{});
  if (set.columns.size() == 1) {
    const bool mean = compare(name, "mean", first.mean, set.certified("ybar:"), first.mean);
    return compare(name, "deviation", first.deviation, set.certified("(denom. = n-1)"),
                   first.mean) &&
           mean;
  }
  double squares = 0;
  double freedom = 0;
  for (const auto& [column, values] : set.columns) {
    const sheaf::statistics group = sheaf::reduce(cpu, values, sheaf::moments<double>{});
    squares += group.squares;
    freedom += static_cast<double>(group.count - 1);
  }
  return compare(name, "residual deviation", std::sqrt(squares / freedom),
                 set.certified("Standard Deviation"), first.mean);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("give the folder that holds the .dat files");
  std::set<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1], absent)) {
    if (entry.path().extension() == ".dat") files.insert(entry.path());
  }
  if (files.empty()) {
    fmt::print("Skipped: no NIST data sets in {}\n", argv[1]);
    return 0;
  }
  fmt::print("{:<30}{:>22}{:>22}\n", "NIST reference data", "Sheaf", "certified");
  bool all_match = true;
  for (const auto& path : files) all_match = check(path.stem().string(), read(path)) && all_match;
  return all_match ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "nist: {}\n", error.what());
  return 2;
}
