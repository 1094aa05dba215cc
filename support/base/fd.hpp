#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "support/base/deadline.hpp"

namespace space {

// Owns a file descriptor. Everything that makes one sets close-on-exec.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { close(); }

  static Fd open(const std::filesystem::path& path, int flags, mode_t mode = 0600);

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }
  void close();
  Fd duplicate() const;

 private:
  int number_ = -1;
};

struct Pipe {
  static Pipe open();
  Fd reader;
  Fd writer;
};

// Blocks until some bytes come, and returns their number: 0 at the end.
size_t read_some(int fd, std::span<char> buffer);
// Reads to the end. Throws "too_large" past `limit`, naming `what`.
std::string read_all(int fd, size_t limit, std::string_view what);
void write_all(int fd, std::string_view bytes);
// Waits for poll events such as POLLIN. False if the deadline came first.
bool wait_for(int fd, short events, const Deadline& deadline);

}  // namespace space
