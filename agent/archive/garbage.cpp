#include "agent/archive/archive.hpp"
#include "agent/archive/catalogue.hpp"
#include "agent/archive/marks.hpp"

namespace space::agent::archive {
namespace {

// Leases come first: an upload that ends meanwhile has written its catalogue before its lease goes.
void spare_those_in_use(store::ObjectStore& objects, Packs& doomed, const std::stop_token& stop) {
  const auto leases = read_marks(objects, kLeases, stop);
  std::erase_if(doomed, [&](const auto& pack) { return leases.contains(upload_of(pack.first)); });
  for (const auto& [upload, shared] : leases) {
    for (const std::string& pack : shared) doomed.erase(pack);
  }
  for (const std::string& name : list(objects, "", stop)) {
    const auto catalogue = Catalogue::read(objects, name, stop);
    if (!catalogue) continue;
    for (const auto& [pack, size] : catalogue->header().packs) doomed.erase(pack);
  }
}

}  // namespace

uint64_t collect_garbage(store::ObjectStore& objects, const std::stop_token& stop) {
  Packs doomed;
  objects.list(kPacks, [&](const store::ObjectInfo& pack) { doomed.emplace(pack.name, pack.size); }, stop);
  spare_those_in_use(objects, doomed, stop);
  if (doomed.empty()) return 0;

  PackNames names;
  for (const auto& [pack, size] : doomed) names.insert(pack);
  Mark sweep(objects, kSweeps + new_mark_id(), names, stop);
  spare_those_in_use(objects, doomed, stop);
  uint64_t freed = 0;
  for (const auto& [pack, size] : doomed) {
    sweep.renew();
    objects.remove(pack, stop);
    freed += size;
  }
  return freed;
}

}  // namespace space::agent::archive
