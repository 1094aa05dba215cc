#include <array>
#include <string>
#include <vector>

#include "server/e2b/wire/form.hpp"
#include "support/base/error.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is the size of the pieces in which it arrives, an odd byte for gzip, and a form with the boundary `b`.
namespace space::fuzz {
namespace {

namespace e2b = server::e2b;

// Each whole part's names and content, and then how it ended.
std::vector<std::string> read_all(std::string_view left, size_t piece, bool gzip) {
  const e2b::Body body = [&](std::span<char> buffer) {
    return take_piece(left, std::min(piece, buffer.size())).copy(buffer.data(), buffer.size());
  };
  std::vector<std::string> seen;
  try {
    e2b::FormReader form("multipart/form-data; boundary=b", gzip ? e2b::gunzipped(body) : body);
    while (const auto part = form.next()) {
      std::string content;
      std::array<char, 1000> buffer{};
      while (const size_t count = form.read(buffer)) content.append(buffer.data(), count);
      PROPERTY(!has(content, "\r\n--b"));
      seen.insert(seen.end(), {part->name, part->file_name, content});
    }
  } catch (const Error& error) {
    PROPERTY(error.code() == "bad_request");
    seen.push_back(error.code());
  }
  return seen;
}

}  // namespace

void check(std::string_view input) {
  const size_t piece = take_byte(input) + 1;
  const bool gzip = take_byte(input) % 2 == 1;
  const std::vector<std::string> seen = read_all(input, piece, gzip);
  // Damage to gzip shows sooner in a larger piece.
  PROPERTY(gzip || seen == read_all(input, SIZE_MAX, gzip));
}

}  // namespace space::fuzz
