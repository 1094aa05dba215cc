#include <string>

#include "server/e2b/wire/frames.hpp"
#include "support/base/error.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is the size of the pieces in which it arrives, and the body of a streaming call.
namespace space::fuzz {
namespace {

namespace e2b = server::e2b;

struct Outcome {
  bool operator==(const Outcome&) const = default;

  std::string framed_again;
  std::string refusal;
};

Outcome read_all(std::string_view bytes, size_t piece) {
  std::string_view left = bytes;
  const e2b::Body body = [&](std::span<char> buffer) {
    // A length alone must cost no memory.
    PROPERTY(buffer.size() <= 64 << 10);
    return take_piece(left, std::min(piece, buffer.size())).copy(buffer.data(), buffer.size());
  };
  Outcome outcome;
  try {
    while (const auto message = e2b::read_frame(body)) {
      outcome.framed_again += e2b::frame_of(*message);
      PROPERTY(outcome.framed_again == bytes.substr(0, bytes.size() - left.size()));
    }
    PROPERTY(outcome.framed_again == bytes);
  } catch (const Error& error) {
    outcome.refusal = error.code();
    PROPERTY(outcome.refusal == "bad_request" || outcome.refusal == "too_large");
  }
  return outcome;
}

}  // namespace

void check(std::string_view input) {
  const size_t piece = take_byte(input) + 1;
  PROPERTY(read_all(input, piece) == read_all(input, SIZE_MAX));
  const std::string framed = e2b::frame_of(input);
  PROPERTY(read_all(framed, piece) == Outcome{.framed_again = framed});
}

}  // namespace space::fuzz
