#include "agent/shelf/book.hpp"

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {
namespace {

constexpr int64_t kFormat = 1;

}  // namespace

ShelfBook::ShelfBook(fs::path file) : file_(std::move(file)) {
  const auto text = read_file_if_present(file_);
  if (!text) return;
  try {
    const Json document = Json::parse(*text);
    if (document["format"].as_integer() > kFormat) {
      throw Error("newer_format", "a newer space wrote it", "upgrade space");
    }
    *entries_.lock() = from_json<Entries>(document["entries"]);
  } catch (Error& error) {
    error.add_context(file_.string());
    throw;
  }
}

std::optional<ShelfEntry> ShelfBook::find(const std::string& fleet, const std::string& id) const {
  const auto entries = entries_.lock();
  const auto found = entries->find(id);
  return found != entries->end() && found->second.fleet == fleet ? std::optional(found->second) : std::nullopt;
}

std::vector<ShelfEntry> ShelfBook::of_fleet(const std::string& fleet) const {
  std::vector<ShelfEntry> found;
  for (const auto entries = entries_.lock(); const auto& [id, entry] : *entries) {
    if (entry.fleet == fleet) found.push_back(entry);
  }
  std::ranges::stable_sort(found, {}, &ShelfEntry::retired);
  return found;
}

void ShelfBook::change(const std::function<void(Entries&)>& edit) {
  const std::scoped_lock turn(saving_);
  Entries next = entries_.copy();
  edit(next);
  if (next == *entries_.lock()) return;
  make_folders(file_.parent_path());
  replace_file(file_, Json::object({{"format", kFormat}, {"entries", to_json(next)}}).dump() + '\n');
  *entries_.lock() = std::move(next);
}

}  // namespace space::agent
