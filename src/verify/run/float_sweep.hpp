#pragma once

#include "check_batch.hpp"

namespace sheaf::verify {

/// Checks runs of consecutive floats. A vector loop passes what is clearly right, so that only the
/// rest costs a trial.
class float_sweep {
 public:
  static constexpr std::size_t run_size = 4096 * batch_step;

  static bool suits(const subject& function);
  explicit float_sweep(const subject& function);

  /// The floats from that rank on. There are at most `run_size`.
  void check(const launcher& launch, bits first_rank, std::size_t count, tallies& into,
             std::int64_t patience);

 private:
  /// It stays in the first-level cache.
  static constexpr std::size_t block_size = 1024;

  struct candidate {
    float error;
    std::size_t index;
  };

  void screen(std::span<const float> inputs);
  /// Whether each result has the bits of the screen's, rounded.
  bool is_all_nearest(const evaluation& ran, std::size_t first, std::size_t count) const;
  /// Fills `errors_`, with infinity where there is doubt, and returns the greatest.
  float measure_block(const evaluation& ran, std::size_t first, std::size_t count);
  void check_block(std::size_t w, std::size_t first, std::size_t count, tally& into,
                   std::int64_t patience);
  void examine(std::size_t w, std::size_t index, tally& into, std::int64_t patience);

  const subject& function_;
  profile_scale scale_;
  std::vector<float> inputs_;
  std::vector<evaluation> runs_;
  std::array<std::array<double, block_size>, 2> expected_{};
  std::array<float, block_size> errors_{};
  /// For each width, the blocks' worst inputs that may be a new maximum.
  std::vector<std::vector<candidate>> candidates_;
};

}  // namespace sheaf::verify
