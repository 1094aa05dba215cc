#pragma once

#include <memory>
#include <string>

#include "agent/gateway/http_message.hpp"

namespace space::gateway {

// Also the limit of a chunk's header, and of the trailers.
constexpr size_t kMaxHttpHead = 64 * 1024;

// Reads one HTTP/1 message as its bytes come, and takes what it has read from the front of `input`.
// The gateway sends on only what comes out of here, so a server cannot see other messages than the gateway did.
class HttpReader {
 public:
  enum class Kind { kRequest, kResponse, kResponseToHead };
  enum class Progress { kNeedsMore, kDone, kRefused };

  explicit HttpReader(Kind kind);
  ~HttpReader();

  Progress read_head(std::string& input);
  // Appends the body to `output`. Chunks are framed anew, without extensions and trailers.
  Progress read_body(std::string& input, std::string& output);

  HttpHead& head();
  const HttpRefusal& refusal() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::gateway
