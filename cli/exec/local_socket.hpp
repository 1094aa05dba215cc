#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "support/base/fd.hpp"
#include "support/http/duplex.hpp"

namespace space::cli {

struct LocalListener {
  // `address` is a number. Port 0 picks a free one. Throws "bad_usage", or the system's refusal.
  static LocalListener open(const std::string& address, uint16_t port);

  Fd socket;         // it does not block
  std::string name;  // such as 127.0.0.1:8080
};

// An accepted connection, which must not block.
class LocalSocket final : public http::Duplex {
 public:
  explicit LocalSocket(Fd socket);
  // Unless its writing was ended, the peer sees a reset, so that it takes no broken stream for a whole one.
  ~LocalSocket() override;

  size_t read_some(std::span<char> buffer) override;
  void write(std::string_view bytes) override;
  void end_writing() override;
  void close() override;

 private:
  void await(short events) const;

  Fd socket_;
  Fd closed_;
  std::atomic<bool> ended_ = false;
};

}  // namespace space::cli
