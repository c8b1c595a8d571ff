// Each takes any bytes. Bad input must give one of the documented errors, and nothing else.
#pragma once

#include <sheaf/query.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

/// Makes an Arrow array of the bytes, and queries it. Returns whether that gave a result.
bool read_arrow(std::string_view bytes);

/// Seals the bytes as a partial result, and uses that. Returns whether that gave a result.
bool read_state(std::string_view bytes);
/// Good inputs for it.
std::vector<std::string> states();

/// Reads every value, as a consumer would.
inline void use(const sheaf::table& result) {
  for (const std::string& name : result.names()) result.values<std::string>(name);
}

template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  } catch (const std::overflow_error&) {
    return false;
  } catch (const sheaf::memory_limit_error&) {
    return false;
  }
}

}  // namespace fuzz
