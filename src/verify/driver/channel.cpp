#include "channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <system_error>
#include <thread>

#include "../../device/fail.hpp"
#include "kernel_runner.hpp"

namespace sheaf::verify {
namespace {

/// Only the pages that are used take memory.
constexpr std::size_t array_bytes = 8 << 20;
constexpr std::size_t shared_bytes = 5 * array_bytes;

/// Where the worker finds them.
constexpr int worker_socket = 3;
constexpr int worker_memory = 4;

int checked(int result) {
  if (result < 0) {
    detail::fail("sheaf verify: can't link with the driver's process: {}",
                 std::generic_category().message(errno));
  }
  return result;
}

}  // namespace

channel::descriptor::~descriptor() {
  if (number >= 0) close(number);
}

void channel::unmap::operator()(std::byte* start) const { munmap(start, shared_bytes); }

void channel::map(int file) {
  void* start = mmap(nullptr, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  checked(start == MAP_FAILED ? -1 : 0);
  shared_.reset(static_cast<std::byte*>(start));
}

channel::channel(const std::string& program) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  socket_.number = ends[0];
  const descriptor far_end(ends[1]);
  const descriptor memory(checked(memfd_create("sheaf", MFD_CLOEXEC)));
  // It mustn't have the number that the socket is about to get.
  const descriptor moved(checked(fcntl(memory.number, F_DUPFD_CLOEXEC, worker_memory + 1)));
  checked(ftruncate(memory.number, shared_bytes));
  map(memory.number);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, far_end.number, worker_socket);
  posix_spawn_file_actions_adddup2(&actions, moved.number, worker_memory);
  // What a kernel or a driver prints mustn't get into a report on standard output.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  std::array<std::string, 2> words = {program, worker_word};
  const std::array<char*, 3> arguments = {words[0].data(), words[1].data(), nullptr};
  const int error =
      posix_spawnp(&worker_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    detail::fail("sheaf verify: can't start {}: {}", program,
                 std::generic_category().message(error));
  }
}

channel::channel() : socket_(worker_socket) {
  map(worker_memory);
  std::thread([] {
    pollfd closed{worker_socket, POLLRDHUP, 0};
    while (poll(&closed, 1, -1) <= 0) {
    }
    std::_Exit(0);
  }).detach();
}

channel::~channel() {
  if (worker_ == 0) return;
  kill(worker_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(worker_, nullptr, 0));
}

void channel::send(const message& words) const {
  std::string bytes;
  const auto add_size = [&](std::size_t size) {
    bytes.append(reinterpret_cast<const char*>(&size), sizeof(size));
  };
  add_size(words.size());
  for (const std::string& word : words) add_size(word.size());
  for (const std::string& word : words) bytes += word;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(socket_.number, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent <= 0) throw device_lost(false);
    rest.remove_prefix(sent);
  }
}

void channel::read(void* to, std::size_t bytes) const {
  for (std::span rest(static_cast<char*>(to), bytes); !rest.empty();) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(socket_.number, rest.data(), rest.size(), 0));
    if (got <= 0) throw device_lost(false);
    rest = rest.subspan(got);
  }
}

message channel::receive(double most_seconds) const {
  pollfd ready{socket_.number, POLLIN, 0};
  const int milliseconds =
      1000 * most_seconds < INT_MAX ? static_cast<int>(1000 * most_seconds) : -1;
  if (TEMP_FAILURE_RETRY(poll(&ready, 1, milliseconds)) == 0) throw device_lost(true);

  std::size_t count = 0;
  read(&count, sizeof(count));
  std::vector<std::size_t> sizes(count);
  read(sizes.data(), count * sizeof(count));
  std::size_t total = 0;
  for (const std::size_t size : sizes) total += size;
  std::string bytes(total, '\0');
  read(bytes.data(), total);

  message words(count);
  for (std::size_t k = 0, start = 0; k < count; start += sizes[k++])
    words[k] = bytes.substr(start, sizes[k]);
  return words;
}

std::span<std::byte> channel::array(std::size_t k, std::size_t bytes) const {
  if (bytes > array_bytes) detail::fail("sheaf verify: a batch of {} bytes is too large", bytes);
  return {shared_.get() + (k * array_bytes), bytes};
}

}  // namespace sheaf::verify
