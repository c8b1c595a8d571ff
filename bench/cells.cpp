#include "cells.hpp"

#include <omp.h>

#include <utility>

namespace bench {
namespace {

std::vector<operation>& registry() {
  static std::vector<operation> all;
  return all;
}

}  // namespace

operation& add_operation(std::string name, family kind, int bytes_read) {
  return registry().emplace_back(operation{std::move(name), kind, bytes_read});
}

const std::vector<operation>& operations() { return registry(); }

const sheaf::cpu& cpu() {
  static const sheaf::cpu all{{.threads = omp_get_max_threads()}};
  return all;
}

}  // namespace bench
