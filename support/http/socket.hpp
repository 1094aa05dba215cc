#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"
#include "support/http/duplex.hpp"
#include "support/http/tls_context.hpp"

namespace space::http {

// A TCP connection, with or without TLS, that works on its caller's thread. One thread may read while another writes.
// Once it has broken, calls throw "client_gone" on a server and "unreachable" on a client.
class Socket {
 public:
  // `fd` does not block. A client's `host` is what the server's certificate must name.
  Socket(Fd fd, Side side, const TlsContext* tls, const std::string& host = {});
  ~Socket();

  int fd() const { return fd_.get(); }
  // As an Exchange's.
  std::string peer_name() const;

  // These do not wait. The first gives the poll event to wait for, or 0 once the handshake is done.
  short try_handshake();
  // Nothing if no byte has come, and 0 at the end.
  std::optional<size_t> try_read(std::span<char> buffer);
  // Whether a read would not wait.
  bool has_input();

  // These wait through at most `limit` of silence. A read then gives nothing, and the others throw.
  void handshake(Duration limit);
  std::optional<size_t> read_some(std::span<char> buffer, Duration limit);
  void write(std::string_view bytes, Duration limit);
  void end_writing(Duration limit);

  // Any thread may call it. It breaks the calls that wait, and each later one.
  void close();
  [[noreturn]] void fail(std::string_view reason) const;

  // Whether it only waits for a request, and so may be closed to make room.
  std::atomic<bool> idle = true;

 private:
  struct Stream;
  // How a try ended: with a count, or with the poll event that it needs.
  struct Step {
    size_t count = 0;
    short needs = 0;
  };

  Step step(int (*call)(Stream&, char*, int), char* bytes, size_t size);
  void await(short event, Duration limit) const;

  Fd fd_;
  Side side_;
  std::atomic<bool> closed_ = false;
  std::unique_ptr<Stream> stream_;
};

// A socket as a byte stream, which starts with the bytes that were read ahead.
class SocketDuplex final : public Duplex {
 public:
  static constexpr Duration kNoLimit = std::chrono::days(36500);

  SocketDuplex(std::shared_ptr<Socket> socket, Duration limit, std::string unread = {})
      : socket_(std::move(socket)), limit_(limit), unread_(std::move(unread)) {}

  size_t read_some(std::span<char> buffer) override;
  void write(std::string_view bytes) override { socket_->write(bytes, limit_); }
  void end_writing() override { socket_->end_writing(limit_); }
  void close() override { socket_->close(); }

 private:
  std::shared_ptr<Socket> socket_;
  Duration limit_;
  std::string unread_;
};

// Turns off Nagle's delay, and has the kernel find a peer that has vanished. Accepted sockets inherit both.
void tune_socket(int fd);

}  // namespace space::http
