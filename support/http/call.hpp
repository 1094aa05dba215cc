#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/http/duplex.hpp"

namespace space::http {

struct RequestHead {
  std::string method = "GET";
  std::string target = "/";
  HeaderList headers;                  // with Host. Content-Length and Transfer-Encoding are passed over
  std::optional<uint64_t> length = 0;  // of the body; with none it goes in chunks
};

struct ReplyHead {
  int status = 0;
  HeaderList headers;
  std::optional<uint64_t> length;  // what Content-Length says
};

// The client's side of one HTTP/1.1 request, step by step, over any byte stream, which must outlive it. The peer may
// be hostile. Calls throw what the stream does, "unreachable" if it ends early, and "bad_reply" if it is not HTTP.
class Call {
 public:
  // The head is sent with the first write() or end_body(). Throws "bad_request" for a line break in it.
  Call(Duplex& peer, const RequestHead& head);
  ~Call();

  // These two may be called on another thread than the rest. The last bytes of the body go to end_body().
  void write(std::string_view bytes);
  void end_body(std::string_view bytes = {});

  // Passes over interim replies, other than 101.
  ReplyHead read_head();
  // The next bytes of the reply's body: 0 at its end.
  size_t read_some(std::span<char> buffer);

  // Whether any byte of a reply has come.
  bool answered() const;
  // Whether the stream can carry another request now.
  bool reusable() const;
  // After a 101, the bytes that came behind its head.
  std::string take_unread();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::http
