// A hash catches damage by accident. With a right one, the reader still must not go astray.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>

#include "targets.hpp"

namespace fuzz {

bool read_state(std::string_view bytes) {
  const XXH64_hash_t hash = XXH3_64bits(bytes.data(), bytes.size());
  const std::string sealed =
      std::string(bytes).append(reinterpret_cast<const char*>(&hash), sizeof hash);
  return succeeds([&] {
    const sheaf::cpu on{{.threads = 1}};
    const sheaf::run_options options{.memory_limit = 256 << 20};
    const auto part = sheaf::partial_result::from_bytes(sealed);
    std::vector<sheaf::partial_result> parts = part.split(2, on);
    parts.push_back(part);
    succeeds([&] { use(part.finish(on, options)); });
    use(sheaf::partial_result::from_bytes(merge(parts, options, on).to_bytes())
            .finish(on, options));
  });
}

std::vector<std::string> states() {
  using sheaf::col;
  const std::vector<std::string> names{"a", "a name of more than fifteen bytes", "a", ""};
  const std::vector<double> reals{0.1, 1e300, HUGE_VAL, -3};
  const std::vector<std::uint64_t> wholes{1, UINT64_MAX, 7, 0};
  const sheaf::expr x = col("x");
  const sheaf::expr v = col("v");
  const sheaf::expr maybe = sheaf::when(v > 1).then(v).otherwise(std::nullopt);
  const std::vector<sheaf::query> queries{
      {{{"sum", x.sum()}, {"mean", maybe.mean()}, {"max", x.max()}}},
      {{{"std", x.std()}, {"corr", x.corr(v)}, {"var", (v * sheaf::decimal("0.5")).var()}}, {"t"}},
      {{{"distinct", col("t").n_unique()}, {"last", col("t").max()}, {"least", v.min()}},
       {"x", {"maybe", maybe}}},
      {{{"range", (v % 9).max() - (v % 9).min()}, {"any", (x > 0).any()}},
       {{"day", (v % 9).cast("date")}},
       v.is_in({0, 1, 7})}};
  std::vector<std::string> all;
  for (const sheaf::query& asked : queries) {
    const std::string bytes =
        partial(sheaf::cpu{}, {{"t", names}, {"x", reals}, {"v", wholes}}, asked).to_bytes();
    all.push_back(bytes.substr(0, bytes.size() - sizeof(XXH64_hash_t)));
  }
  return all;
}

}  // namespace fuzz
