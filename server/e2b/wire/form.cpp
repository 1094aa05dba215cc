#include "server/e2b/wire/form.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server::e2b {
namespace {

constexpr size_t kLongestBoundary = 70;
constexpr size_t kLongestLine = 16 << 10;
constexpr size_t kMostHeaders = 16;
constexpr size_t kBlock = 16 << 10;

[[noreturn]] void throw_bad_form(const std::string& why) { throw Error("bad_request", "the form " + why); }

// From after its opening quote. Clients escape with a backslash, or as browsers do.
std::string take_quoted(std::string_view& text) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kEscapes{
      {{"\\\\", '\\'}, {"\\\"", '"'}, {"%22", '"'}, {"%0A", '\n'}, {"%0D", '\r'}}};
  std::string value;
  while (!text.starts_with('"')) {
    if (text.empty()) throw_bad_form("has a quote that is not closed");
    const auto* escape = std::ranges::find_if(kEscapes, [&](const auto& one) { return text.starts_with(one.first); });
    value += escape == kEscapes.end() ? text.front() : escape->second;
    text.remove_prefix(escape == kEscapes.end() ? 1 : escape->first.size());
  }
  text.remove_prefix(1);
  return value;
}

// Of a header such as `form-data; name="file"`.
std::string parameter_of(std::string_view header, std::string_view wanted) {
  for (size_t mark = header.find(';'); mark != std::string_view::npos; mark = header.find(';')) {
    header.remove_prefix(mark + 1);
    const size_t equals = header.find('=');
    if (equals == std::string_view::npos) break;
    const std::string name = to_lower(trim(header.substr(0, equals)));
    header.remove_prefix(equals + 1);
    const bool is_quoted = header.starts_with('"');
    if (is_quoted) header.remove_prefix(1);
    std::string value = is_quoted ? take_quoted(header) : std::string(trim(header.substr(0, header.find(';'))));
    if (name == wanted) return value;
  }
  return "";
}

}  // namespace

FormReader::FormReader(std::string_view content_type, Body body) : body_(std::move(body)) {
  const std::string boundary = parameter_of(content_type, "boundary");
  if (boundary.empty() || boundary.size() > kLongestBoundary) throw_bad_form("has no boundary of 1 to 70 bytes");
  delimiter_ = "\r\n--" + boundary;
}

std::optional<FormPart> FormReader::next() {
  for (std::array<char, kBlock> passed_over; read(passed_over) > 0;) {
  }
  while (unread_.size() < delimiter_.size() + 2) fill();
  if (unread_.compare(delimiter_.size(), 2, "--") == 0) return std::nullopt;
  unread_.erase(0, delimiter_.size());
  if (!trim(take_line()).empty()) throw_bad_form("has text after a boundary");
  FormPart part;
  for (size_t count = 0; count <= kMostHeaders; ++count) {
    const std::string line = take_line();
    if (line.empty()) return part;
    if (to_lower(line).starts_with("content-disposition:")) {
      part = {.name = parameter_of(line, "name"), .file_name = parameter_of(line, "filename")};
    }
  }
  throw_bad_form("has a part with over 16 headers");
}

size_t FormReader::read(std::span<char> buffer) {
  while (true) {
    const size_t end = unread_.find(delimiter_);
    // The last bytes may be the start of a delimiter.
    const size_t sure = end != std::string::npos ? end : unread_.size() - std::min(unread_.size(), delimiter_.size());
    if (sure > 0 || end == 0) {
      const size_t count = unread_.copy(buffer.data(), std::min(sure, buffer.size()));
      unread_.erase(0, count);
      return count;
    }
    fill();
  }
}

void FormReader::fill() {
  std::array<char, kBlock> block;
  const size_t count = body_(block);
  if (count == 0) throw_bad_form("ends before its last boundary");
  unread_.append(block.data(), count);
}

std::string FormReader::take_line() {
  size_t end = unread_.find("\r\n");
  for (; end == std::string::npos && unread_.size() < kLongestLine + 2; end = unread_.find("\r\n")) fill();
  if (end > kLongestLine) throw_bad_form("has a header of over 16 KiB");
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 2);
  return line;
}

}  // namespace space::server::e2b
