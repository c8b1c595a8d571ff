#pragma once

#include <dlfcn.h>

#include <string>

#include "fail.hpp"

namespace sheaf::detail {

/// A vendor's library, loaded at run time and never unloaded.
class shared_library {
 public:
  /// `title` starts the error for a missing function.
  shared_library(const char* file, const char* title)
      : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)), title_(title) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the message is this thread's own.
    if (handle_ == nullptr) absence_ = dlerror();
  }

  bool loaded() const { return handle_ != nullptr; }
  /// The loader's words, if it isn't loaded.
  const std::string& absence() const { return absence_; }

  template <class Function>
  void operator()(Function*& pointer, const char* name) const {
    pointer = reinterpret_cast<Function*>(dlsym(handle_, name));
    if (pointer == nullptr) fail("{} is too old: it lacks {}", title_, name);
  }

 private:
  void* handle_;
  const char* title_;
  std::string absence_;
};

}  // namespace sheaf::detail
