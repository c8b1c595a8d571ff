#include "lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../queries/checks.hpp"
#include "../values/reject.hpp"

namespace sheaf::verify {
namespace {

scalar type_for(char letter, scalar listed) {
  const scalar_traits& own = about(listed);
  switch (letter) {
    case 'U':
    case 'S':
      return integer_of(own.bytes, letter == 'S');
    case 'W':
      return integer_of(2 * own.bytes, own.is_signed);
    case 'i':
      return scalar::i32;
    case 'h':
      return scalar::u16;
    default:
      return listed;
  }
}

[[noreturn]] void reject_function(const std::string& name, const std::vector<std::string>& types) {
  std::vector<std::string> names;
  for (const builtin_info& known : list_builtins()) {
    if (known.name == name) {
      reject("{} has no type {}. Its types are: {}", name, fmt::join(types, " or "),
             fmt::join(known.types, ", "));
    }
    names.push_back(known.name);
  }
  reject("unknown function '{}'. The functions are: {}", name, fmt::join(names, ", "));
}

}  // namespace

signature signature_of(const builtin& row, scalar type) {
  signature types;
  std::vector<scalar>* side = &types.results;
  for (const char letter : row.signature) {
    if (letter == ':') {
      side = &types.parameters;
    } else {
      side->push_back(type_for(letter, type));
    }
  }
  return types;
}

std::vector<typed_row> look_up(const std::vector<std::string>& functions,
                               const std::vector<std::string>& types) {
  std::vector<scalar> wanted(types.size());
  std::ranges::transform(types, wanted.begin(), scalar_named);
  const auto admits = [](const auto& list, const auto& one) {
    return list.empty() || std::ranges::count(list, one) > 0;
  };
  std::vector<typed_row> found;
  for (const builtin& row : builtin_table()) {
    for (const scalar type : row.types) {
      if (admits(functions, row.name) && admits(wanted, type)) found.push_back({&row, type});
    }
  }
  for (const std::string& name : functions) {
    const auto has_name = [&](const typed_row& one) { return one.row->name == name; };
    if (std::ranges::none_of(found, has_name)) reject_function(name, types);
  }
  return found;
}

std::vector<builtin_info> list_builtins() {
  std::vector<builtin_info> all;
  for (const builtin& row : builtin_table()) {
    auto entry = std::ranges::find(all, row.name, &builtin_info::name);
    if (entry == all.end()) entry = all.insert(entry, {row.name, {}});
    for (const scalar type : row.types) entry->types.emplace_back(about(type).name);
  }
  all.push_back({std::string(all_queries), {"operators", "aggregates"}});
  for (const query_check& one : query_checks)
    all.push_back({std::string(one.name), {std::string(one.kind)}});
  std::ranges::sort(all, {}, &builtin_info::name);
  return all;
}

}  // namespace sheaf::verify
