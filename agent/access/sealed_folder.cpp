#include "agent/access/sealed_folder.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr int64_t kFormat = 1;
constexpr size_t kLargestFile = size_t{1} << 30U;

crypto::SealingKey key_in(const fs::path& folder) {
  const fs::path path = folder / "node.key";
  make_folders(folder);
  if (!fs::exists(path)) replace_file(path, crypto::SealingKey::generate().text().reveal() + "\n");
  try {
    return crypto::SealingKey::parse(read_file(path));
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
}

}  // namespace

SealedFolder::SealedFolder(fs::path folder) : folder_(std::move(folder)), key_(key_in(folder_)) {}

Json SealedFolder::read(const std::string& name) const {
  const fs::path path = path_of(name);
  const auto sealed = read_file_if_present(path, kLargestFile);
  if (!sealed) return {};
  const auto plain = key_.open(trim(*sealed), name);
  if (!plain) {
    throw Error("damaged_secrets", fmt::format("{} is damaged, or node.key beside it is not its key", path.string()),
                "restore both, or delete that file and run `space apply`");
  }
  const Json document = Json::parse(plain->reveal());
  if (document["format"].as_integer() > kFormat) {
    throw Error("newer_format", fmt::format("a newer space wrote {}", path.string()), "upgrade space");
  }
  return document["content"];
}

void SealedFolder::write(const std::string& name, const Json& content) const {
  const Secret plain(Json::object({{"format", kFormat}, {"content", content}}).dump());
  replace_file(path_of(name), key_.seal(plain, name) + "\n");
}

}  // namespace space::agent
