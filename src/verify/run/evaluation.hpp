// Runs a batch, and finds out which results were never written.
#pragma once

#include <cstring>

#include "../judge/findings.hpp"

namespace sheaf::verify {

using launcher = std::function<void(const batch&)>;
using columns = std::array<std::span<const std::byte>, 3>;

/// Every width divides this, and it divides each batch.
constexpr std::size_t batch_step = 48;

/// Calls `f` with an unsigned integer of the type's size.
template <class F>
auto with_word(scalar type, F f) {
  switch (about(type).bytes) {
    case 1:
      return f(std::uint8_t{});
    case 2:
      return f(std::uint16_t{});
    case 4:
      return f(std::uint32_t{});
    default:
      return f(std::uint64_t{});
  }
}

template <class Word>
Word word_at(std::span<const std::byte> column, std::size_t i) {
  Word word;
  std::memcpy(&word, &column[i * sizeof(Word)], sizeof(Word));
  return word;
}

inline bits load(std::span<const std::byte> column, scalar type, std::size_t i) {
  return with_word(type, [&]<class Word>(Word) -> bits { return word_at<Word>(column, i); });
}

inline void store(std::span<std::byte> column, scalar type, std::size_t i, bits raw) {
  with_word(type, [&]<class Word>(Word) {
    const auto word = static_cast<Word>(raw);
    std::memcpy(&column[i * sizeof(Word)], &word, sizeof(Word));
  });
}

/// One vector's inputs hang or crash the device, so that their width can't be measured.
struct breakdown : std::exception {
  breakdown(int at_width, caught cause) : width(at_width), failure(std::move(cause)) {}

  int width;
  caught failure;
};

class evaluation {
 public:
  explicit evaluation(const subject& function) : function_(&function) {}

  /// `arguments` hold `count` values each. Throws breakdown.
  void run(const launcher& launch, const columns& arguments, std::size_t count, int width);

  std::span<const std::byte> column(std::size_t k) const { return results_[k]; }
  outcome results_at(std::size_t i) const {
    outcome found{};
    for (std::size_t k = 0; k < function_->results.size(); ++k) {
      found[k] = load(results_[k], function_->results[k], i);
    }
    return found;
  }
  bool all_written() const { return unwritten_.empty(); }
  bool is_unwritten(std::size_t i) const { return !all_written() && unwritten_[i]; }

  /// The record of a failure in the last run, whose arguments must still be there.
  caught capture(std::size_t i, stage when, const verdict& found) const;

 private:
  using storage = std::array<std::vector<std::byte>, 2>;

  void run_into(const launcher& launch, storage& results, std::byte poison) const;
  void run_one_by_one(const launcher& launch, const batch& calls) const;
  bool holds(std::byte poison) const;
  std::vector<point> vector_at(std::size_t i) const;
  std::size_t lanes() const { return function_->quirks.whole_vector ? 1 : last_.width; }
  point input_at(std::size_t i) const;

  const subject* function_;
  batch last_;
  storage results_;
  std::vector<bool> unwritten_;
};

/// Packs points into one array for each argument, and repeats them to fill `count` places.
class packed_inputs {
 public:
  packed_inputs(const subject& function, std::span<const point> inputs, std::size_t count);
  columns view(std::size_t first, std::size_t count) const;

 private:
  const subject& function_;
  std::array<std::vector<std::byte>, 3> columns_;
};

}  // namespace sheaf::verify
