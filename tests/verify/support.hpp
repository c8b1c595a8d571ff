#pragma once

#include <gmock/gmock.h>
#include <sheaf/verify/function.hpp>

#include <bit>
#include <cmath>
#include <cstring>

namespace support {

namespace verify = sheaf::verify;
using testing::ElementsAre;
using testing::HasSubstr;
using verify::status;
using verify::wide;

/// The first failure's cause, or else the status.
inline std::string verdict_of(const verify::result& row) {
  return row.failures.empty() ? std::string(name_of(row.status)) : row.failures[0].cause;
}

inline std::string verdict_of(const verify::report& run) { return verdict_of(run.results.at(0)); }

inline auto rejects(const char* text) {
  return testing::ThrowsMessage<std::invalid_argument>(HasSubstr(text));
}

/// A function of one `T` that the host computes with `f`, as a device would.
template <class T>
verify::description on_host(std::string like, auto f) {
  return {.name = "mine",
          .launch =
              [f](const verify::batch& calls) {
                for (std::size_t at = 0; at < calls.count * sizeof(T); at += sizeof(T)) {
                  T value;
                  std::memcpy(&value, &calls.arguments[0][at], sizeof(T));
                  value = f(value);
                  std::memcpy(&calls.results[0][at], &value, sizeof(T));
                }
              },
          .like = std::move(like),
          .types = {sizeof(T) == 4 ? "float" : "double"}};
}

/// The float that many steps further from zero.
inline float stepped(float x, int steps) {
  return std::bit_cast<float>(std::bit_cast<int>(x) + steps);
}

}  // namespace support
