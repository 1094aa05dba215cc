#include "agent/vm/output_pipe.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "support/base/error.hpp"

namespace space::agent {
namespace {

constexpr size_t kPipeBytes = 64 << 10;
constexpr size_t kTailBytes = 4 << 10;

void append_keeping_last(std::string& text, std::string_view more, size_t limit) {
  text += more;
  if (text.size() > limit) text.erase(0, text.size() - limit);
}

}  // namespace

void OutputPipe::make(const std::filesystem::path& path) {
  const std::string doing = "make the pipe " + path.string();
  unlink(path.c_str());
  check_errno(mkfifo(path.c_str(), 0600), doing);
}

Fd OutputPipe::open(const std::filesystem::path& path) { return Fd::open(path, O_RDWR | O_NONBLOCK); }

std::string OutputPipe::take() {
  const std::scoped_lock lock(mutex_);
  drain();
  return std::exchange(untaken_, {});
}

std::string OutputPipe::tail() {
  const std::scoped_lock lock(mutex_);
  drain();
  return tail_;
}

// One read, so that a VMM which never stops cannot hold the caller.
void OutputPipe::drain() {
  std::array<char, kPipeBytes> buffer;
  const ssize_t count = read(pipe_.get(), buffer.data(), buffer.size());
  if (count <= 0) return;
  const std::string_view fresh(buffer.data(), count);
  append_keeping_last(untaken_, fresh, kPipeBytes);
  append_keeping_last(tail_, fresh, kTailBytes);
}

}  // namespace space::agent
