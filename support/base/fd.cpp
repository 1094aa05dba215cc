#include "support/base/fd.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"

namespace space {

Fd& Fd::operator=(Fd&& other) noexcept {
  if (this != &other) {
    close();
    number_ = other.release();
  }
  return *this;
}

Fd Fd::open(const std::filesystem::path& path, int flags, mode_t mode) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) {
    const int reason = errno;
    throw_errno("open " + path.string(), reason);
  }
  return Fd(number);
}

void Fd::close() {
  if (number_ >= 0) ::close(release());
}

Fd Fd::duplicate() const { return Fd(check_errno(fcntl(number_, F_DUPFD_CLOEXEC, 0), "duplicate a descriptor")); }

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  check_errno(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

size_t read_some(int fd, std::span<char> buffer) {
  while (true) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (errno == EAGAIN) {
      wait_for(fd, POLLIN, 1h);
    } else if (errno != EINTR) {
      throw_errno("read");
    }
  }
}

std::string read_all(int fd, size_t limit, std::string_view what) {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (const size_t count = read_some(fd, buffer)) {
    if (bytes.size() + count > limit) throw Error("too_large", fmt::format("{} is larger than {} bytes", what, limit));
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno == EAGAIN) {
      wait_for(fd, POLLOUT, 1h);
    } else if (errno != EINTR) {
      throw_errno("write");
    }
  }
}

bool wait_for(int fd, short events, const Deadline& deadline) {
  // A stop token cannot wake poll, so the wait comes in slices.
  const Duration slice = deadline.stop().stop_possible() ? Duration(100ms) : Duration(1h);
  do {
    pollfd watched{.fd = fd, .events = events, .revents = 0};
    const int ready = poll(&watched, 1, static_cast<int>(std::min(deadline.remaining(), slice).count()));
    if (ready > 0) return true;
    if (ready < 0 && errno != EINTR) throw_errno("wait on a descriptor");
  } while (!deadline.expired());
  return false;
}

}  // namespace space
