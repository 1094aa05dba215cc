#include "planner/manifest/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <cstdint>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr const char* kSaveAsUtf8 = "save the file as UTF-8";

// Null for UTF-8. With no mark, the first character is ASCII, and its zero bytes tell.
const char* wide_encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  std::string zeros(bytes.substr(0, 4));
  for (char& byte : zeros) byte = byte == 0 ? '0' : 'x';
  if (zeros == "000x") return "UTF-32BE";
  if (zeros == "x000") return "UTF-32LE";
  if (zeros == "0x0x") return "UTF-16BE";
  if (zeros == "x0x0") return "UTF-16LE";
  return nullptr;
}

std::string to_utf8(std::string bytes, const char* encoding) {
  std::string text(bytes.size() * 2, '\0');
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw Error("bad_encoding", fmt::format("this machine cannot read {}", encoding), kSaveAsUtf8);
  }
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) {
    throw Error("bad_encoding",
                fmt::format("the file starts as {}, but is not that from byte {} on", encoding, bytes.size() - in_left),
                kSaveAsUtf8);
  }
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

std::string decode_text(std::string bytes) {
  const char* encoding = wide_encoding_of(bytes);
  std::string text = encoding == nullptr ? std::move(bytes) : to_utf8(std::move(bytes), encoding);
  size_t kept = 0;
  for (size_t at = 0; at < text.size();) {
    const bool starts_line = kept == 0 || text[kept - 1] == '\n';
    // Files that were joined have a mark at the start of each part.
    if (starts_line && std::string_view(text).substr(at).starts_with(kByteOrderMark)) {
      at += kByteOrderMark.size();
    } else if (text[at] == '\r') {
      // A file that was converted twice ends its lines in CR CR LF.
      at += text.compare(at, 3, "\r\r\n") == 0 ? 3 : (text.compare(at, 2, "\r\n") == 0 ? 2 : 1);
      text[kept++] = '\n';
    } else {
      text[kept++] = text[at++];
    }
  }
  text.resize(kept);
  return text;
}

std::optional<Mistake> find_bad_character(const SourceFile& file) {
  const std::string_view text = file.text();
  for (size_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte < ' ' && byte != '\n' && byte != '\t') {
      return Mistake{
          file.span(at, 1),
          byte == 0 ? "the file holds a NUL byte" : fmt::format("the file holds the control character {:#04x}", byte),
          "remove it; if all of the file looks like this, it is damaged or is not text"};
    }
    const size_t length = byte < 0x80 ? 1 : utf8_length(text.substr(at));
    if (length == 0) return Mistake{file.span(at, 1), fmt::format("the byte {:#04x} is not UTF-8", byte), kSaveAsUtf8};
    at += length;
  }
  return std::nullopt;
}

}  // namespace space::planner
