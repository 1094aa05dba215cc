#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace space::http {

// Headers in their order, with their repeats and their spelling.
using HeaderList = std::vector<std::pair<std::string, std::string>>;

// Both ways of a connection. One thread may read while another writes. Reads and writes throw once it has broken.
class Duplex {
 public:
  virtual ~Duplex() = default;

  // Waits for the next bytes: 0 once the peer has ended its writing.
  virtual size_t read_some(std::span<char> buffer) = 0;
  // Waits while the peer reads nothing.
  virtual void write(std::string_view bytes) = 0;
  // The peer reads an end, and may still write.
  virtual void end_writing() = 0;
  // Any thread may call it, and it does not wait. It breaks the calls that wait, and each later one.
  virtual void close() = 0;
};

// Copies each one's bytes to the other, until both have ended, either breaks, or `stop` fires. It does not throw.
void splice(Duplex& one, Duplex& other, const std::stop_token& stop);

}  // namespace space::http
