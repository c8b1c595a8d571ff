#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <string_view>

namespace sheaf::cli {

/// One line on a terminal's standard error, which it clears at the end.
class progress_bar {
 public:
  progress_bar() = default;
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() {
    if (drawn_ != clock::time_point{}) std::fputs("\r\033[K", stderr);
  }

  void show(double done, std::string_view running) {
    const clock::time_point now = clock::now();
    if (now - drawn_ < std::chrono::milliseconds(100)) return;
    drawn_ = now;
    constexpr int length = 30;
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(now - start_).count();
    fmt::print(stderr, "\r[{:<{}}] {:3.0f}% {}:{:02} {:.28}\033[K",
               std::string(static_cast<std::size_t>(done * length), '#'), length, 100 * done,
               seconds / 60, seconds % 60, running);
  }

 private:
  using clock = std::chrono::steady_clock;

  clock::time_point start_ = clock::now();
  clock::time_point drawn_;
};

}  // namespace sheaf::cli
