#include "planner/diff/disks.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostDisksNamed = 5;

std::string what_is_kept(const Observed& observed) {
  if (observed.reports.empty())
    return "only a node knows its disks, so it must answer, and --no-refresh cannot be used";
  std::vector<std::string> names;
  for (const auto& [node, report] : observed.reports) {
    const auto& disks = report.kept_disks;
    for (auto disk = disks.rbegin(); disk != disks.rend() && names.size() < kMostDisksNamed; ++disk) {
      names.push_back(fmt::format("{} of {}", disk->id, disk->address));
    }
  }
  if (names.empty()) return "no disk of this fleet is kept: either none was deleted, or its time has run out";
  return "name one as --restore ADDR=ID; the newest are " + join(names, ", ");
}

}  // namespace

KeptDisks::KeptDisks(const Observed& observed) : observed_(&observed) {
  for (const auto& [node, report] : observed.reports) {
    for (const wire::KeptDisk& disk : report.kept_disks) {
      by_id_.emplace(disk.id, &disk);
      const wire::KeptDisk*& newest = newest_[disk.address];
      if (newest == nullptr || newest->deleted_at <= disk.deleted_at) newest = &disk;
    }
  }
}

const wire::KeptDisk* KeptDisks::newest_of(const providers::Address& address) const {
  if (newest_.empty()) return nullptr;
  const auto found = newest_.find(address.text());
  return found != newest_.end() ? found->second : nullptr;
}

const wire::KeptDisk* KeptDisks::find(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : nullptr;
}

const wire::KeptDisk& KeptDisks::to_restore(const providers::Address& address, const std::string& id) const {
  const wire::KeptDisk* disk = id.empty() ? newest_of(address) : find(id);
  if (disk == nullptr) {
    throw Error("no_kept_disk",
                id.empty() ? fmt::format("no disk of {} is kept", address.text())
                           : fmt::format("no disk with the id {} is kept", printable(id)),
                what_is_kept(*observed_));
  }
  if (const std::string kind = providers::Address::parse(disk->address).kind; kind != address.kind) {
    throw Error("no_kept_disk", fmt::format("{} is the disk of a {}, and {} is none", disk->id, kind, address.text()));
  }
  return *disk;
}

}  // namespace space::planner
