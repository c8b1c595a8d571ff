#include "probe.hpp"

#include "../values/reject.hpp"

namespace sheaf::verify {
namespace {

using enum scalar;

domain within(wide most) { return {-most, most}; }

expr only_if(const expr& condition, const expr& value) {
  return when(condition).then(value).otherwise(std::nullopt);
}

void ask_for(probe& made, const std::vector<expr>& aggregates) {
  for (const expr& one : aggregates) made.asked.aggregates.emplace_back(one.to_string(), one);
}

/// With a row's number for its key, the greatest of a group is that row's value.
void show_each_row(probe& made, const std::vector<expr>& values) {
  made.rows.add(probe::key, [](std::int64_t row) { return row; });
  made.asked.by = {probe::key};
  made.strategy = grouping::global_direct;
  for (const expr& value : values)
    made.asked.aggregates.emplace_back(value.to_string(), value.max());
}

/// All that stays within 64 bits, for which the kernel has other code than for 128.
void integers(probe& made) {
  query_rows& rows = made.rows;
  rows.add({"i8", i8}, {"u8", u8});
  rows.add({"i16", i16}, {"u16", u16});
  rows.add({"i32", i32}, {"u32", u32});
  rows.add({"i62", i64, within(0x1p62L - 1)}, {"i64", i64});
  rows.add({"a", i64, within(0x1p62L - 1)}, {"b", i64, within(0x1p62L - 1)});
  rows.add({"p", boolean}, {"q", boolean});
  rows.add({"date", i32, {}, "tdD"}, {"micros", i64, {}, "tsu:"});
  rows.add({"cents", i64, within(0x1p53), "d:18,2"}, {"seconds", i64, within(0x1p62), "tss:"});
  const expr a = col("a");
  const expr b = col("b");
  const expr cents = col("cents");
  show_each_row(made, {col("i8") * col("u8"),
                       col("i16") - col("u16"),
                       col("i32") * col("u32"),
                       col("i32") % col("u32"),
                       floor_divide(col("i16"), col("i8")),
                       floor_divide(col("i62"), col("i64")),
                       col("i62") % col("i64"),
                       col("i64") % col("u16"),
                       col("i64") < col("i62"),
                       a + b,
                       a - b,
                       a.abs(),
                       a <= b,
                       a == b,
                       a.fill_null(b),
                       col("u8").cast("int16"),
                       col("i32").is_in({INT32_MIN, -3, 0, 1, 65536, INT32_MAX}),
                       col("p") & col("q"),
                       col("p") | ~col("q"),
                       when(col("p")).then(a).otherwise(col("i8")),
                       col("date").year(),
                       col("date").month(),
                       col("seconds").year(),
                       col("micros").month(),
                       col("micros").cast("date"),
                       cents * col("i8"),
                       cents.floor(),
                       cents.cast("int64"),
                       cents.cast("float64")});
}

void decimals(probe& made) {
  query_rows& rows = made.rows;
  rows.add_wide("d124", 3, 0x1p60);
  rows.add_wide("e124", 3, 0x1p60);
  rows.add_wide("d92", 0, 0x1p28);
  rows.add({"i32", i32}, {"u64", u64});
  rows.add({"d64", i64, {}, "d:19,1"}, {"i64", i64});
  const expr d = col("d124");
  const expr e = col("e124");
  const expr unsigned_word = col("u64");
  show_each_row(
      made, {d + e, d - e, d.abs(), d < e, d <= e, d == e, d.fill_null(e), col("d92") * col("i32"),
             col("i32") * col("d92"), col("d64") * col("i64"), col("d92").cast("decimal(38, 9)"),
             col("d92").is_in({decimal("-18446744073709551616"), -1, 0, UINT64_MAX,
                               decimal("18446744073709551617")}),
             unsigned_word > col("i64"), unsigned_word.cast("float64"),
             only_if(unsigned_word > 0, unsigned_word - 1), col("d64").floor()});
}

void floats(probe& made) {
  query_rows& rows = made.rows;
  rows.add({"x", f64}, {"y", f64});
  rows.add({.name = "f", .type = f32, .has_subnormals = false},
           {.name = "g", .type = f32, .has_subnormals = false});
  rows.add({"i64", i64}, {"i32", i32});
  const expr x = col("x");
  const expr y = col("y");
  const expr f = col("f");
  const expr g = col("g");
  show_each_row(made, {x + y,
                       x - y,
                       x * y,
                       x / y,
                       x * y - x,
                       -x,
                       x.abs(),
                       x.sqrt(),
                       x.floor(),
                       x < y,
                       x <= y,
                       x == y,
                       x != y,
                       x.is_null(),
                       x.fill_null(y),
                       x.is_in({-infinity, -1.5, 0.0, 0x1p-1074, 3.0}),
                       only_if(x.abs() < 0x1p63, x.cast("int64")),
                       only_if(x.abs() > 0x1.2p-126, x).cast("float32"),
                       f,
                       f * g,
                       f / g,
                       f < g,
                       col("i64").cast("float64"),
                       col("i64").cast("float32"),
                       col("i64") / col("i32")});
}

/// Values that a device must notice and leave to the host. They take turns, or one would hide the
/// failure to notice another.
void spills(probe& made) {
  query_rows& rows = made.rows;
  rows.add({"x", f64}, {"f", f32});
  rows.add({"cents", i64, {}, "d:19,2"}, {"y", f64});
  rows.add_wide("d124", 3, 0x1p60);
  const auto in_turn = [](int turn, const char* name) {
    return only_if(col(probe::key) % 7 == turn, col(name));
  };
  show_each_row(made, {col("f"), col("d124"), in_turn(0, "x").cast("float32"),
                       in_turn(1, "cents").cast("float64"), in_turn(2, "d124").floor(),
                       in_turn(3, "d124").cast("float64")});
  ask_for(made, {when(col(probe::key) % 77 == 4).then(col("y")).otherwise(0.1).sum()});
  made.most_host_rows = rows.size() * 3 / 4;
}

/// Pairs of rows share a key. Most go to a few groups, where threads contend, and some are alone,
/// so that a failure has few rows to show.
std::optional<std::int64_t> key_for(std::int64_t row, bool hashed) {
  const std::int64_t pair = row / 2;
  // A hashed table gets many, so that keys collide and it has to grow.
  if (hashed && pair % 3 == 0) return (pair - 2000) * 0x9E37'79B9'7F4B;
  if (pair < 50) return pair;
  return pair % 9 < 8 ? std::optional(pair % 9 * 7) : std::nullopt;
}

/// Every aggregate's cells either add, or keep the greatest or the distinct values. So these few
/// go through each kind of table, and the others only through the one that compiles fastest.
std::vector<expr> basic_aggregates(query_rows& rows) {
  rows.add("sign", [](std::int64_t row) { return row % 2 == 0 ? 1 : -1; });
  rows.add({"large", f64, {1, 0x1p12}}, {"small", f64, {0x1p-22, 0x1p-20}});
  rows.repeat("large");
  rows.repeat("small");
  rows.add({"close", f64, {1 - 0x1p-30, 1 + 0x1p-30}}, {"i48", i64, within(0x1p48)});
  // Rounding would hide an error in a sum's low limbs, so the high ones cancel: within a pair of
  // rows, and in the variance of values that are close.
  return {(col("large") * col("sign") + col("small")).sum(),
          col("close").var(),
          col("i48").sum(),
          col("x").nanmin(),
          col("i8").n_unique(),
          count_rows()};
}

std::vector<expr> other_aggregates(query_rows& rows) {
  rows.add({"f", f32, {0x1p-10, 0x1p10}}, {"i32", i32});
  rows.add_wide("d108", 2, 0x1p44);
  const expr x = col("x");
  return {col("f").mean(),
          when(x.abs() < infinity).then(0.5).otherwise(x).sum(),
          col("i48").cov(col("i32")),
          col("d108").sum(),
          col("d108").max(),
          x.max(),
          col("i48").min(),
          (col("i32") > 0).all(),
          x.n_unique()};
}

void aggregates(probe& made, grouping strategy) {
  query_rows& rows = made.rows;
  made.strategy = strategy;
  if (strategy != grouping::automatic) {
    const bool hashed = strategy == grouping::shared_hashed || strategy == grouping::global_hashed;
    rows.add(probe::key, [hashed](std::int64_t row) { return key_for(row, hashed); });
    made.asked.by = {probe::key};
  }
  rows.add({"x", f64}, {"i8", i8});
  rows.repeat("i8");
  made.asked.where = (col("i8") != 3).fill_null(true);
  ask_for(made, basic_aggregates(rows));
  if (strategy == grouping::global_direct) ask_for(made, other_aggregates(rows));
  // A table is laid out from a sample of the rows, which may miss a rare value.
  made.most_host_rows = rows.size() / 64;
}

}  // namespace

probe probe_named(std::string_view name, const options& how) {
  probe made{query_rows(how, name)};
  const std::string_view part = name.substr(name.find('_') + 1);
  using maker = void (*)(probe&);
  const std::initializer_list<std::pair<std::string_view, maker>> of_rows{
      {"integers", integers}, {"decimals", decimals}, {"floats", floats}, {"spills", spills}};
  for (const auto& [known, make] : of_rows) {
    if (part != known) continue;
    make(made);
    return made;
  }
  const std::initializer_list<std::pair<std::string_view, grouping>> of_tables{
      {"no_keys", grouping::automatic},
      {"shared_direct", grouping::shared_direct},
      {"shared_hashed", grouping::shared_hashed},
      {"global_direct", grouping::global_direct},
      {"global_hashed", grouping::global_hashed}};
  for (const auto& [layout, strategy] : of_tables) {
    if (part != layout) continue;
    made.layout = layout;
    aggregates(made, strategy);
    return made;
  }
  reject("there is no query check '{}'", name);
}

}  // namespace sheaf::verify
