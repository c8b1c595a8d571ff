#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "column_view.hpp"

namespace sheaf::detail {

struct batch {
  std::int64_t rows;
  std::vector<column_view> columns;
  /// Keeps their memory alive.
  std::shared_ptr<void> owner;
  /// If not null, a cudaEvent_t that must pass before columns on a GPU are read.
  void* ready = nullptr;
};

struct wanted_column {
  std::size_t place;
  field described;
};

/// Only the columns that are asked for are looked at, so the others may have any type.
class batch_reader {
 public:
  batch_reader() = default;
  batch_reader(const batch_reader&) = delete;
  batch_reader& operator=(const batch_reader&) = delete;
  virtual ~batch_reader() = default;

  /// Throws std::invalid_argument for an unknown, duplicated or unsupported column.
  wanted_column find(std::string_view name) const;
  /// The views refer to `wanted`. Nothing at the end.
  virtual std::optional<batch> next(std::span<const wanted_column> wanted) = 0;

 protected:
  virtual field describe(std::size_t place) const = 0;

  std::vector<std::string> names_;
};

}  // namespace sheaf::detail
