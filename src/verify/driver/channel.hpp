// The link between the checker and its worker: a socket for words, and shared memory for arrays.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sheaf::verify {

using message = std::vector<std::string>;

class channel {
 public:
  /// Starts the worker, which ends with this object.
  explicit channel(const std::string& program);
  /// The worker's own end. It ends its process once the checker has gone, whatever else is running.
  channel();
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;
  ~channel();

  /// These throw device_lost.
  void send(const message& words) const;
  message receive(double most_seconds) const;

  /// The first bytes of one of five arrays.
  std::span<std::byte> array(std::size_t k, std::size_t bytes) const;

 private:
  struct descriptor {
    explicit descriptor(int made = -1) : number(made) {}
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor();

    int number;
  };
  struct unmap {
    void operator()(std::byte* start) const;
  };

  void map(int file);
  void read(void* to, std::size_t bytes) const;

  descriptor socket_;
  std::unique_ptr<std::byte, unmap> shared_;
  pid_t worker_ = 0;
};

}  // namespace sheaf::verify
