// The benchmark's queries through the C++ interface. main.py loads this, to time them on the same
// tables and in the same run as its own calls.
#include <sheaf/query.hpp>

#include <chrono>
#include <map>

namespace {

using sheaf::col;

sheaf::query tpch_1() {
  using namespace std::chrono_literals;
  const sheaf::expr net = col("price") * (1 - col("discount"));
  return {{{"a0", col("quantity").sum()},
           {"a1", col("price").sum()},
           {"a2", net.sum()},
           {"a3", (net * (1 + col("tax"))).sum()},
           {"a4", col("quantity").mean()},
           {"a5", col("price").mean()},
           {"a6", col("discount").mean()},
           {"a7", col("day").count()}},
          {"flag", "status"},
          col("day") <= 1998y / 9 / 2};
}

sheaf::query tpch_6() {
  using namespace std::chrono_literals;
  return {{{"r", (col("price") * col("discount")).sum()}},
          {},
          (col("day") >= 1994y / 1 / 1) & (col("day") < 1995y / 1 / 1) &
              (col("discount") >= sheaf::decimal("0.05")) &
              (col("discount") <= sheaf::decimal("0.07")) & (col("quantity") < 24)};
}

std::map<std::string, sheaf::query> all_queries() {
  const sheaf::expr v1 = col("v1");
  const sheaf::expr v2 = col("v2");
  const sheaf::expr v3 = col("v3");
  std::map<std::string, sheaf::query> all{
      {"Q1", {{{"a", v1.sum()}}, {"id1"}}},
      {"Q2", {{{"a", v1.sum()}}, {"id1", "id2"}}},
      {"Q3", {{{"a", v1.sum()}, {"b", v3.mean()}}, {"id3"}}},
      {"Q4", {{{"a", v1.mean()}, {"b", v2.mean()}, {"c", v3.mean()}}, {"id4"}}},
      {"Q5", {{{"a", v1.sum()}, {"b", v2.sum()}, {"c", v3.sum()}}, {"id6"}}},
      {"Q7", {{{"a", v1.max() - v2.min()}}, {"id3"}}},
      {"Q9", {{{"a", v1.corr(v2) * v1.corr(v2)}}, {"id2", "id4"}}},
      {"Q10", {{{"a", v3.sum()}, {"b", v1.count()}}, {"id1", "id2", "id3", "id4", "id5", "id6"}}},
      {"pricing (Q1)", tpch_1()},
      {"revenue (Q6)", tpch_6()},
      {"sum, count", {{{"a", col("x").sum()}, {"b", col("x").count()}}, {"k"}}}};
  for (auto& [name, one] : all) one.sort = false;
  return all;
}

}  // namespace

/// Returns the seconds that the call took, and frees its result within them.
extern "C" [[gnu::visibility("default")]] double time_query(const char* name,
                                                            ArrowArrayStream* rows) {
  static const std::map<std::string, sheaf::query> queries = all_queries();
  const sheaf::query& asked = queries.at(name);
  const auto start = std::chrono::steady_clock::now();
  sheaf::aggregate(sheaf::cpu(), rows, asked);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
