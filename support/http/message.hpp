#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/http/duplex.hpp"

// HTTP/1.1 as bytes, for both ends.
namespace space::http {

// One TLS record.
constexpr size_t kReadSize = 16 << 10;

struct Head {
  std::string method;  // these two of a request
  std::string target;
  int status = 0;  // of a reply
  unsigned version = 0;
  HeaderList headers;
  std::optional<uint64_t> length;
  bool keep_alive = false;
};

// Reads one message. Its calls take what they can from the front of `bytes`. They throw "bad_request" or "too_large"
// for a request, and "bad_reply" for a reply.
class MessageReader {
 public:
  static std::unique_ptr<MessageReader> of_request();
  static std::unique_ptr<MessageReader> of_reply(std::string_view method);
  virtual ~MessageReader() = default;

  // Nothing until it is whole.
  virtual std::optional<Head> take_head(std::string& bytes) = 0;
  // 0 if it needs more bytes, or is done.
  virtual size_t take_body(std::string& bytes, std::span<char> buffer) = 0;
  // The stream has ended, which ends a reply that has no length.
  virtual void take_end() = 0;
  virtual bool done() const = 0;
};

std::string_view reason_of(int status);
bool same_name(std::string_view one, std::string_view other);
// Content-Length or Transfer-Encoding.
bool is_framing(std::string_view name);
// Throws "bad_request" if it would break out of its line.
void append_header(std::string& head, std::string_view name, std::string_view value);
// Nothing for no bytes, which would end the body.
void append_chunk(std::string& message, std::string_view bytes);

}  // namespace space::http
