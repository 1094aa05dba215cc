#include "agent/pool/headroom.hpp"

namespace space::agent {

bool Headroom::reserve(const std::string& id, const wire::Sizes& sizes,
                       const std::function<bool(const std::string&)>& gives_way) {
  const auto starting = starting_.lock();
  Vms all = running_();
  all.insert(starting->begin(), starting->end());
  if (gives_way) std::erase_if(all, [&](const auto& vm) { return gives_way(vm.first); });
  all[id] = sizes;
  int64_t cpus = 0;
  uint64_t memory = 0;
  uint64_t disk = 0;
  for (const auto& [name, one] : all) {
    cpus += one.cpus;
    memory += one.memory.count();
    disk += one.disk.count();
  }
  if (cpus > capacity_.cpus || memory > capacity_.memory.count() || disk > capacity_.disk.count()) return false;
  (*starting)[id] = sizes;
  return true;
}

}  // namespace space::agent
