#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sheaf/sheaf.hpp>

#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <random>
#include <set>
#include <thread>
#include <vector>

namespace support {

using std::int64_t;

inline std::uint64_t bits(double x) { return std::bit_cast<std::uint64_t>(x); }
inline std::uint32_t bits(float x) { return std::bit_cast<std::uint32_t>(x); }

/// Both signs and a wide spread of sizes, so that another order gives other bits.
template <class T>
std::vector<T> noisy(std::size_t count, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<T> values(count);
  for (T& value : values) {
    const std::uint64_t draw = random();
    value = static_cast<T>(((static_cast<double>(draw >> 11) * 0x1p-52) - 1) * (1 << (draw % 12)));
  }
  return values;
}

template <class T>
std::vector<T> first(const std::vector<T>& values, std::size_t count, std::size_t skip = 0) {
  return {values.data() + skip, values.data() + skip + count};
}

/// Each thread count with each instruction set that this processor has.
inline std::vector<sheaf::cpu> all_cpus() {
  std::vector<sheaf::cpu> all;
  for (const sheaf::isa set : {sheaf::isa::baseline, sheaf::isa::avx2, sheaf::isa::avx512}) {
    for (const int threads : {1, 2, 3, 7}) {
      const sheaf::cpu cpu{{.threads = threads, .widest = set}};
      if (cpu.instructions() == set) all.push_back(cpu);
    }
  }
  return all;
}

/// The published results of a sum of a million seeded doubles, in 1, 16, 32 and 128 lanes.
template <class Executor>
void expect_check_values(const Executor& on) {
  std::vector<double> draws(1'000'000);
  std::uint64_t state = 0x243F6A8885A308D3;
  for (double& draw : draws) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    draw = (static_cast<double>(state >> 11) - 0x1p52) / 0x1p52;
  }
  const sheaf::sum<double> sum;
  EXPECT_EQ(bits(sheaf::reduce(on, draws, sheaf::with_lanes<1>(sum))), 0x40618f71f6379396U);
  EXPECT_EQ(bits(sheaf::reduce(on, draws, sheaf::with_lanes<16>(sum))), 0x40618f71f6379380U);
  EXPECT_EQ(bits(sheaf::reduce(on, draws, sum)), 0x40618f71f6379388U);
  EXPECT_EQ(bits(sheaf::reduce(on, draws, sheaf::with_lanes<128>(sum))), 0x40618f71f6379397U);
}

inline std::string describe(const sheaf::cpu& cpu) {
  return std::to_string(cpu.threads()) + " threads, instruction set " +
         std::to_string(static_cast<int>(cpu.instructions()));
}

/// Makes a body slow until `wanted` threads have run it, so that a call really gets them.
class roll_call {
 public:
  explicit roll_call(int wanted) : wanted_(wanted) {}

  void attend() {
    thread_local std::uint64_t last_attended = 0;
    if (last_attended != id_) {
      last_attended = id_;
      const std::scoped_lock lock(mutex_);
      seen_.insert(std::this_thread::get_id());
      present_ = static_cast<int>(seen_.size());
    }
    // The deadline turns a thread that never comes into a failed count, and not a hang.
    if (present_ < wanted_ && std::chrono::steady_clock::now() < deadline_) {
      // Longer as time goes by, so that work is left for a thread that a busy machine delays.
      std::this_thread::sleep_for(std::chrono::milliseconds(1 + (waits_++ / 4)));
    }
  }

  int present() const { return present_; }

 private:
  static inline std::atomic<std::uint64_t> next_id_ = 1;
  std::uint64_t id_ = next_id_++;
  int wanted_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(20);
  std::atomic<int> present_ = 0;
  std::atomic<int> waits_ = 0;
  std::mutex mutex_;
  std::set<std::thread::id> seen_;
};

/// Matches a callable that throws std::invalid_argument with `text` in its message.
inline auto refuses(const char* text) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(text));
}

/// x -> scale * x + shift. Composing them is associative, but not commutative.
struct affine {
  double scale = 1;
  double shift = 0;
  SHEAF_FN friend affine operator*(const affine& a, const affine& b) {
    return {a.scale * b.scale, (a.shift * b.scale) + b.shift};
  }
  bool operator==(const affine&) const = default;
};

inline std::vector<affine> noisy_affines(std::size_t count) {
  std::vector<affine> maps;
  for (const double x : noisy<double>(count)) maps.push_back({1 + (x * 1e-7), x});
  return maps;
}

}  // namespace support
