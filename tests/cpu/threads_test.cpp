#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "support/support.hpp"

namespace {

using namespace support;
using sheaf::range;

/// The threads that ran a slow loop of `n` items.
int threads_used(const sheaf::cpu& cpu, int n = 5000) {
  roll_call roll(cpu.threads());
  sheaf::parallel_for(cpu, range(n), [&](int) { roll.attend(); });
  return roll.present();
}

int64_t nested_total(const sheaf::cpu& cpu, int inner) {
  return sheaf::parallel_reduce(cpu, range(8), sheaf::sum<int64_t>{}, [&](int) {
    return sheaf::parallel_reduce(cpu, range(inner), sheaf::sum<int64_t>{},
                                  [](int i) { return i; });
  });
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment.
class Setting : public testing::Test {
 protected:
  void TearDown() override { unsetenv("SHEAF_THREADS"); }
  static auto made_with(const char* text) {
    return [text] {
      setenv("SHEAF_THREADS", text, 1);
      return sheaf::cpu{}.threads();
    };
  }
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(Setting, DefaultsToTheUsableCores) {
  cpu_set_t usable;
  ASSERT_EQ(sched_getaffinity(0, sizeof usable, &usable), 0);
  EXPECT_EQ(made_with("")(), CPU_COUNT(&usable));
}

TEST_F(Setting, OverridesTheDefaultButNotAnOption) {
  EXPECT_EQ(made_with("5")(), 5);
  const sheaf::cpu three{{.threads = 3}};
  EXPECT_EQ(three.threads(), 3);
}

TEST_F(Setting, BadValuesAreNamed) {
  for (const char* text : {"0", "-2", "many", "3x", "2.5", "1025", "99999999999999999999"}) {
    EXPECT_THAT(made_with(text), refuses(("SHEAF_THREADS is \"" + std::string(text)).c_str()));
  }
  EXPECT_THAT([] { return sheaf::cpu{{.threads = 0}}; }, refuses("threads is 0"));
  EXPECT_THAT([] { return sheaf::cpu{{.threads = -1}}; }, refuses("threads is -1"));
  EXPECT_THAT([] { return sheaf::cpu{{.threads = (int64_t{1} << 32) + 2}}; },
              refuses("4294967298"));
}

TEST(Threads, ACallGetsAsManyAsItAskedFor) {
  for (const int threads : {7, 1, 3, 12, 2})
    EXPECT_EQ(threads_used(sheaf::cpu{{.threads = threads}}), threads);
}

TEST(Threads, AFewSlowItemsAreShared) {
  roll_call roll(2);
  const double total = sheaf::parallel_reduce(
      sheaf::cpu{{.threads = 2}}, range(8), sheaf::sum<double>{}, [&](int i) {
        for (int wait = 0; wait < 300 && roll.present() < 2; ++wait) roll.attend();
        return i;
      });
  EXPECT_EQ(total, 28);
  EXPECT_EQ(roll.present(), 2);
}

TEST(Threads, ACallSiteThatTurnsSlowIsShared) {
  const sheaf::cpu cpu{{.threads = 2}};
  const auto run = [&](roll_call* roll) {
    sheaf::parallel_for(cpu, range(1000), [roll](int) {
      if (roll != nullptr) roll->attend();
    });
  };
  for (int call = 0; call < 100; ++call) run(nullptr);
  roll_call roll(2);
  run(&roll);
  EXPECT_EQ(roll.present(), 2);
}

TEST(Threads, CallsNestAndComeFromSeveralThreads) {
  for (const int threads : {1, 2, 7}) {
    const sheaf::cpu cpu{{.threads = threads}};
    EXPECT_EQ(nested_total(cpu, 100), 39'600);
    std::vector<std::jthread> callers(12);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int call = 0; call < 10; ++call) {
          EXPECT_EQ(nested_total(cpu, 100), 39'600);
          EXPECT_EQ(nested_total(cpu, 200'000), 159'999'200'000);
        }
      });
    }
  }
}

TEST(Threads, AForkedChildGetsThreadsOfItsOwn) {
  const sheaf::cpu cpu{{.threads = 3}};
  ASSERT_EQ(threads_used(cpu), 3);
  // Forking in the middle of another thread's call leaves that call's state behind in the child.
  roll_call roll(3);
  std::atomic<bool> forked = false;
  const std::jthread busy([&] {
    sheaf::parallel_for(cpu, range(5000), [&](int) {
      roll.attend();
      while (roll.present() == 3 && !forked) std::this_thread::yield();
    });
  });
  while (roll.present() < 3) std::this_thread::yield();
  const pid_t child = fork();
  if (child == 0) _exit(threads_used(cpu) == 3 && nested_total(cpu, 100) == 39'600 ? 0 : 1);
  forked = true;
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(threads_used(cpu), 3);
}

}  // namespace
