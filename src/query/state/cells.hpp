// What each group keeps, one column of cells at a time.
#pragma once

#include "../plan/plan.hpp"
#include "extremes.hpp"

namespace sheaf::detail {

/// Another table's groups, and their numbers in this one, which has `groups`.
struct renumbering {
  std::size_t other_groups;
  const group_id* numbers;
  std::size_t groups;
};

class cell_column {
 public:
  cell_column() = default;
  cell_column(const cell_column&) = delete;
  cell_column& operator=(const cell_column&) = delete;
  virtual ~cell_column() = default;

  virtual void add(const located_rows& rows, const vec* a, const vec* b) = 0;
  /// Must come between the last `add`, `absorb` or `read`, and any other use.
  virtual void seal(std::size_t /*groups*/) {}
  virtual void absorb(const cell_column& other, const renumbering& from) = 0;
  virtual void write(wire_writer& out, std::size_t groups) const = 0;
  virtual void read(wire_reader& in, std::size_t groups) = 0;
};

/// Counts all rows, or, given a vector, its nulls, which costs nothing while there are none.
class count_cells final : public cell_column {
 public:
  explicit count_cells(budget& account) : counts(account) {}
  void add(const located_rows& rows, const vec* a, const vec* b) override;
  void absorb(const cell_column& other, const renumbering& from) override;
  void write(wire_writer& out, std::size_t groups) const override;
  void read(wire_reader& in, std::size_t groups) override;

  zeroed_array<std::int64_t> counts;
};

class sum_cells final : public cell_column {
 public:
  sum_cells(budget& account, held_as a, held_as b)
      : sums(account, a == held_as::real || b == held_as::real), a_held_(a), b_held_(b) {}
  void add(const located_rows& rows, const vec* a, const vec* b) override;
  void seal(std::size_t groups) override { sums.seal(groups); }
  void absorb(const cell_column& other, const renumbering& from) override;
  void write(wire_writer& out, std::size_t groups) const override { sums.write(out, groups); }
  void read(wire_reader& in, std::size_t groups) override { sums.read(in, groups); }

  exact_sums sums;

 private:
  held_as a_held_;
  held_as b_held_;
};

class extreme_cells final : public cell_column {
 public:
  extreme_cells(const data_type& type, bool greatest, const table_context& context)
      : best(type, greatest, context), set_(context.set) {}
  void add(const located_rows& rows, const vec* a, const vec* /*b*/) override {
    best.add(rows, *a);
  }
  void absorb(const cell_column& other, const renumbering& from) override;
  void write(wire_writer& out, std::size_t groups) const override;
  void read(wire_reader& in, std::size_t groups) override;

  extremes best;

 private:
  isa set_;
};

/// The distinct pairs of a group and a value.
class distinct_cells final : public cell_column {
 public:
  distinct_cells(const data_type& type, const table_context& context);
  void add(const located_rows& rows, const vec* a, const vec* b) override;
  void seal(std::size_t groups) override;
  void absorb(const cell_column& other, const renumbering& from) override;
  void write(wire_writer& out, std::size_t /*groups*/) const override { pairs_.write(out); }
  void read(wire_reader& in, std::size_t groups) override;

  /// Made by `seal`.
  zeroed_array<std::int64_t> counts;

 private:
  group_index pairs_;
  vec owners_;
};

std::unique_ptr<cell_column> make_cells(const cell_plan& cell, const program& rows,
                                        const table_context& context);

}  // namespace sheaf::detail
