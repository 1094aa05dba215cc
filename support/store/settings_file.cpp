#include "support/store/settings_file.hpp"

#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::store {
namespace {

constexpr size_t kLargestFile = 1 << 20;

}  // namespace

std::optional<std::vector<std::string>> read_settings_file(const fs::path& path) {
  std::error_code unreadable;
  const fs::file_status status = fs::status(path, unreadable);
  if (fs::exists(status) && !fs::is_regular_file(status)) throw Error("bad_file", path.string() + " is not a file");
  std::optional<std::string> text = read_file_if_present(path, kLargestFile);
  if (!text) return std::nullopt;
  std::erase(*text, '\0');
  for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
    if (text->starts_with(mark)) text->erase(0, mark.size());
  }
  std::vector<std::string> lines(1);
  char last = '\0';
  for (const char byte : *text) {
    if (byte != '\r' && byte != '\n') {
      lines.back() += byte;
    } else if (byte == '\r' || last != '\r') {
      lines.emplace_back();
    }
    last = byte;
  }
  return lines;
}

}  // namespace space::store
