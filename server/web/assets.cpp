#include "server/web/assets.hpp"

#include <algorithm>

namespace space::server {
namespace {

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

}  // namespace

std::optional<Asset> find_asset(std::string_view name) {
  const EmbeddedFiles files = web_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) return std::nullopt;
  return Asset{content_type_of(name), file->text};
}

}  // namespace space::server
