#pragma once

#include <string>
#include <string_view>

#include "agent/gateway/buffer.hpp"

struct ssl_st;

namespace space::gateway {

constexpr std::string_view kHttp1 = "http/1.1";
constexpr std::string_view kHttp2 = "h2";

// One end of a TLS connection. It sees no socket: what it has to send is appended to `wire`.
class TlsSession {
 public:
  static constexpr size_t kRecordBytes = 16 * 1024;
  enum class State { kShakingHands, kOpen, kClosed, kFailed };

  // Takes over `session`, which is set to connect or to accept.
  explicit TlsSession(ssl_st* session);
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;
  ~TlsSession();

  // Takes all of `received`, which also drives the handshake.
  void decrypt(std::string_view received, Buffer& plain, Buffer& wire);
  void encrypt(std::string_view plain, Buffer& wire);
  void close(Buffer& wire);

  // kClosed is the peer's word that it sends no more.
  State state() const { return state_; }
  // As agreed by ALPN, or empty.
  std::string_view protocol() const;
  // Once it has failed: whether that was for the peer's certificate, and why.
  bool distrusts_peer() const;
  const std::string& failure() const { return failure_; }

  // Where OpenSSL reads and writes during a call.
  struct Ends {
    std::string_view received;
    Buffer* wire = nullptr;
  };

 private:
  void fail();

  ssl_st* session_;
  Ends ends_;
  State state_ = State::kShakingHands;
  std::string failure_;
};

}  // namespace space::gateway
