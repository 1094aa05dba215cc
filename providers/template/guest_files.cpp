#include "providers/template/guest_files.hpp"

#include <fmt/core.h>

#include <charconv>

#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::providers {
namespace {

constexpr uint32_t kHighestMode = 07777;
constexpr size_t kLongestPath = 4095;

// Always octal, as for chmod.
uint32_t parse_mode(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with("0o") ? 2 : 0);
  uint32_t mode = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), mode, 8);
  if (failure != std::errc() || end != digits.data() + digits.size() || mode > kHighestMode) {
    throw Error("bad_mode", in_quotes(text) + " is not a file mode", "write it in octal, such as 0644 or 0755");
  }
  return mode;
}

std::string file_path(std::string_view text) {
  std::string path = canonical_guest_path(text);
  if (text.ends_with('/') || path == "/") {
    throw Error("bad_path", in_quotes(text) + " names a folder", "write the path of each file");
  }
  return path;
}

Json check_file(Json file, const Value& value, Reading& /*reading*/) {
  const bool has_content = value.find("content") != nullptr;
  const bool has_source = value.find("source") != nullptr;
  // Any other key has been reported as unknown.
  const bool has_only_mode = value.children.size() == (value.find("mode") != nullptr ? 1 : 0);
  if ((has_content && has_source) || has_only_mode) {
    throw Error("bad_file", "a file takes exactly one of content and source",
                "write {content: \"text\"} or {source: ./path}");
  }
  return file;
}

}  // namespace

Type guest_files() {
  const auto read_source = [](const Value& value, Reading& reading) {
    return reading.upload(reading.local_path(value, value.text));
  };
  const Record file{
      {{.name = "content", .type = types::guest_text(Bytes::mib(1)), .doc = "The file's text."},
       {.name = "source", .type = types::scalar("path", read_source), .doc = "A local file to copy instead."},
       {.name = "mode",
        .type = types::parsed("octal", [](std::string_view text) { return fmt::format("{:04o}", parse_mode(text)); }),
        .doc = "Its permissions: `0644`, `644` and `0o644` are the same.",
        .fallback = "0644"}}};
  return types::map("map of files", file_path, types::refined(types::record(file), check_file));
}

std::vector<wire::GuestFile> files_of(const Json& files) {
  std::vector<wire::GuestFile> all;
  for (const auto& [path, keys] : files.members()) {
    wire::GuestFile& file = all.emplace_back(wire::GuestFile{path, parse_mode(keys["mode"].as_string())});
    if (const Json* content = keys.find("content")) file.content = content->as_string();
    if (const Json* digest = keys.find("source")) file.blob = digest->as_string();
  }
  return all;
}

std::string canonical_guest_path(std::string_view text) {
  if (!text.starts_with('/')) {
    throw Error("bad_path", in_quotes(text) + " is not an absolute path", "a path in the guest starts with /");
  }
  if (text.size() > kLongestPath) throw Error("bad_path", fmt::format("a path has at most {} bytes", kLongestPath));
  std::string path;
  for (const std::string_view part : split(text, '/')) {
    if (part == "..") throw Error("bad_path", in_quotes(text) + " has .. in it", "write the path that it leads to");
    if (!part.empty() && part != ".") path.append("/").append(part);
  }
  return path.empty() ? "/" : path;
}

}  // namespace space::providers
