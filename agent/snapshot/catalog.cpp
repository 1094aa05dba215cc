#include "agent/snapshot/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/node/failure.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

// No id has a dot.
std::string draft_name() { return fmt::format("{}draft.{}", kSnapshotMark, to_hex(random_bytes(8))); }

}  // namespace

Catalog::Catalog(Store& store) : store_(&store) {
  for (const std::string& name : store.snapshot_names()) {
    const auto failure = failure_of([&] {
      if (name.find('.') != std::string::npos) return store.remove(name);
      SnapshotNote note = read_snapshot_note(store.path_of(name));
      note.snapshot.id = name.substr(1);
      notes_.lock()->emplace(name.substr(1), std::move(note));
    });
    if (failure) log::warning("{} is left as it is, and not listed: {}", name, failure->cause);
  }
}

SnapshotNote Catalog::add(const std::string& id, const std::function<SnapshotNote(const std::string& draft)>& make) {
  const std::string name = subvolume_of_snapshot(id);
  const std::string draft = draft_name();
  Undo clear_draft([&] { store_->remove(draft); });
  SnapshotNote note = make(draft);
  note.snapshot.id = id;
  write_file(store_->path_of(draft) / kSnapshotNote, to_json(note).dump_indented() + "\n");
  store_->publish(draft, name);
  clear_draft.commit();
  (*notes_.lock())[id] = note;
  return note;
}

std::optional<SnapshotNote> Catalog::find(const std::string& id) const {
  const auto notes = notes_.lock();
  const auto found = notes->find(id);
  return found == notes->end() ? std::nullopt : std::optional(found->second);
}

SnapshotNote Catalog::require(const std::string& fleet, const std::string& id) const {
  return require_snapshot(*store_, fleet, id);
}

std::vector<wire::Snapshot> Catalog::list(const std::function<bool(const wire::Snapshot&)>& wanted) const {
  std::vector<wire::Snapshot> found;
  for (const auto notes = notes_.lock(); const auto& [id, note] : *notes) {
    if (wanted(note.snapshot)) found.push_back(note.snapshot);
  }
  std::ranges::stable_sort(found, {}, &wire::Snapshot::created_at);
  return found;
}

std::vector<wire::Snapshot> Catalog::list(const std::string& sandbox_id, wire::Trigger trigger) const {
  return list([&](const wire::Snapshot& found) { return found.sandbox_id == sandbox_id && found.trigger == trigger; });
}

fs::path Catalog::folder(const std::string& id) const { return store_->path_of(subvolume_of_snapshot(id)); }

void Catalog::remove(const std::string& id) {
  store_->remove(subvolume_of_snapshot(id));
  notes_.lock()->erase(id);
}

}  // namespace space::agent
