// libFuzzer's entry. An input's first byte picks the reader.
#include "targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return -1;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  data[0] % 2 == 0 ? fuzz::read_arrow(bytes) : fuzz::read_state(bytes);
  return 0;
}

/// Now and then it starts from a good partial result, which chance would never find.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  static const std::vector<std::string> good = fuzz::states();
  const std::string& one = good[seed / 64 % good.size()];
  if (seed % 64 != 0 || one.size() >= most) return LLVMFuzzerMutate(data, size, most);
  data[0] = 1;
  return 1 + one.copy(reinterpret_cast<char*>(data) + 1, one.size());
}
