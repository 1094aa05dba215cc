#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/inspection/http_message.hpp"

namespace space::inspection {

// Also the limit of a chunk's header, and of the trailers.
constexpr size_t kMaxHttpHead = 64 * 1024;
// Of a head, and of the trailers. A parsed field takes far more memory than its bytes.
constexpr size_t kMaxHttpFields = 1000;

// Reads one HTTP/1 message as its bytes come. It takes what it has read from the front of `input`; what it leaves must
// be given again, with what came since. The gateway sends on only what comes out of here, so a server cannot see other
// messages than the gateway did.
class HttpReader {
 public:
  enum class Kind { kRequest, kResponse, kResponseToHead };
  enum class Progress { kNeedsMore, kDone, kRefused };

  explicit HttpReader(Kind kind);
  ~HttpReader();

  // Starts on another message, and keeps its memory.
  void reset(Kind kind);

  Progress read_head(std::string_view& input);
  // Gives the next piece of the body, without its framing, as a part of `input`. kDone may come with a last piece.
  // After kNeedsMore, call it again at once unless the piece is empty. A body that ends at the close is never done.
  Progress read_body(std::string_view& input, std::string_view& piece);

  HttpHead& head();
  std::vector<HttpField>& trailers();
  const HttpRefusal& refusal() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::inspection
