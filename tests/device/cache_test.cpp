#include "../../src/device/jit/cache.hpp"

#include <gtest/gtest.h>
#include <support/scratch_folder.hpp>

#include <fstream>
#include <future>
#include <vector>

namespace {

namespace fs = std::filesystem;
using sheaf::detail::jit::kernel_cache;

struct KernelCache : testing::Test {
  std::vector<fs::path> files() const { return {fs::directory_iterator(folder), {}}; }

  support::scratch_folder scratch;
  fs::path folder = scratch.path / "made" / "here";
  kernel_cache cache{folder};
};

TEST_F(KernelCache, FindsOnlyWhatItsKeyStored) {
  const std::string binary("a\0b", 3);
  EXPECT_EQ(cache.find("one"), std::nullopt);
  cache.store("one", binary);
  EXPECT_EQ(kernel_cache(folder).find("one"), binary);
  EXPECT_EQ(cache.find("two"), std::nullopt);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(KernelCache, MissesAfterAnyDamageAndRecovers) {
  cache.store("key", "binary");
  const fs::path file = files().at(0);
  const auto size = static_cast<std::streamoff>(fs::file_size(file));
  for (std::streamoff at = 0; at < size; ++at) {
    std::fstream(file, std::ios::in | std::ios::out).seekp(at).put('!');
    EXPECT_EQ(cache.find("key"), std::nullopt) << at;
    cache.store("key", "binary");
    fs::resize_file(file, at);
    EXPECT_EQ(cache.find("key"), std::nullopt) << at;
    cache.store("key", "binary");
    EXPECT_EQ(cache.find("key"), "binary");
  }
}

TEST_F(KernelCache, RefusesAnotherKeysFile) {
  cache.store("one", "first");
  cache.store("two", "second");
  fs::copy_file(files().at(0), files().at(1), fs::copy_options::overwrite_existing);
  EXPECT_NE(cache.find("one").has_value(), cache.find("two").has_value());
}

TEST_F(KernelCache, ShowsReadersOnlyWholeEntries) {
  constexpr std::size_t size = 100'000;
  cache.store("key", std::string(size, 'a'));
  std::vector<std::future<void>> writers;
  writers.reserve(3);
  for (const char letter : {'b', 'c', 'd'}) {
    writers.push_back(std::async(std::launch::async, [this, letter] {
      for (int k = 0; k < 40; ++k) {
        kernel_cache(folder).store("key", std::string(size, letter));
        const std::string found = cache.find("key").value_or("-");
        EXPECT_TRUE(found == std::string(size, found[0]));
      }
    }));
  }
  writers.clear();
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(KernelCache, TrustsNoFolderThatOthersMayWrite) {
  cache.store("key", "binary");
  fs::permissions(folder, fs::perms::all);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("other", "binary");
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(KernelCache, WorksOnWithNowhereToWrite) {
  std::ofstream(scratch.path / "file").put('x');
  for (const kernel_cache& none : {kernel_cache(""), kernel_cache(scratch.path / "file" / "in")}) {
    none.store("key", "binary");
    EXPECT_EQ(none.find("key"), std::nullopt);
  }
}

TEST_F(KernelCache, DropsTheLeastLatelyUsed) {
  const kernel_cache small(folder, 2500);
  for (const char* key : {"used", "idle"}) small.store(key, std::string(1000, 'x'));
  for (const fs::path& file : files()) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  EXPECT_TRUE(small.find("used"));
  small.store("new", std::string(1000, 'x'));
  EXPECT_TRUE(small.find("used"));
  EXPECT_TRUE(small.find("new"));
  EXPECT_FALSE(small.find("idle"));
}

}  // namespace
