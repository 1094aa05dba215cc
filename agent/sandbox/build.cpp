#include "agent/sandbox/build.hpp"

#include <fmt/core.h>

#include "agent/sandbox/services.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent {
namespace {

constexpr Duration kIdleLimit = 15min;
constexpr std::string_view kMemorySuffix = ".memory";

}  // namespace

std::string memory_snapshot_of(const std::string& snapshot) { return snapshot + std::string(kMemorySuffix); }

bool is_memory_snapshot(std::string_view subvolume) { return subvolume.ends_with(kMemorySuffix); }

Build::Build(Host& host, std::string fleet, std::string name, wire::CommandDefaults defaults, wire::Services services)
    : host_(&host),
      fleet_(std::move(fleet)),
      name_(std::move(name)),
      defaults_(std::move(defaults)),
      services_(std::move(services)) {}

bool Build::is_intact() const { return host_->store().is_as_published(name_); }

bool Build::owns(const std::string& subvolume) const {
  return subvolume == name_ || subvolume.starts_with(snapshot_prefix());
}

void Build::prepare(const wire::Sizes& sizes, const Attempt& attempt) { snapshot(sizes, attempt); }

void Build::launch(Machine& machine, Boot boot, const Attempt& attempt) {
  for (bool first_try = true;; first_try = false) {
    const Snapshot source = snapshot(boot.sizes, attempt);
    host_->store().clone(source.name, machine.id());
    boot.restore = source.image.get();
    try {
      machine.start(boot, attempt.stop);
      return;
    } catch (const Error& error) {
      if (error.code() != "boot_failed" || !first_try) throw;
      log::warning("{} is taken again, since it did not restore: {}", source.name, error.cause());
    }
    host_->store().remove(machine.id());
    discard(source);
  }
}

void Build::clone_disk(const Machine& machine, Bytes size) {
  host_->store().clone(name_, machine.id());
  if (fs::file_size(machine.disk()) < size.count()) fs::resize_file(machine.disk(), size.count());
}

void Build::unload_idle_snapshots() {
  const auto oldest = std::chrono::steady_clock::now() - kIdleLimit;
  std::erase_if(*loaded_.lock(), [&](const auto& entry) { return entry.second.last_used < oldest; });
}

std::string Build::snapshot_prefix() const {
  // Services may have read the node's root once and for all.
  const std::string root = services_.empty() ? "" : host_->access().root();
  const std::string digest = crypto::digest_of(host_->driver().snapshot_key() + root);
  return fmt::format("{}.{}-", name_, digest.substr(digest.size() - 12));
}

std::string Build::snapshot_name(const wire::Sizes& sizes) const {
  return fmt::format("{}{}-{}-{}", snapshot_prefix(), sizes.cpus, sizes.memory.text(), sizes.disk.text());
}

Build::Snapshot Build::snapshot(const wire::Sizes& sizes, const Attempt& attempt) {
  const std::string name = snapshot_name(sizes);
  Store& store = host_->store();
  const auto is_whole = [&] { return store.is_as_published(name) && store.is_as_published(memory_snapshot_of(name)); };
  const auto loaded = [&]() -> std::shared_ptr<const MemoryImage> {
    if (!is_whole()) return nullptr;
    const auto all = loaded_.lock();
    Loaded& entry = (*all)[name];
    entry.last_used = std::chrono::steady_clock::now();
    return entry.image;
  };
  if (auto image = loaded()) return {name, std::move(image)};

  std::unique_lock turn(taking_, std::defer_lock);
  while (!turn.try_lock_for(100ms)) Deadline(1h, attempt.stop).check("waiting for a memory snapshot");
  if (auto image = loaded()) return {name, std::move(image)};
  loaded_.lock()->erase(name);
  if (!is_whole()) take_snapshot(name, sizes, attempt);
  Undo drop_unreadable([&] { store.remove(name); });
  auto image = std::make_shared<const MemoryImage>(host_->driver().load(store.path_of(memory_snapshot_of(name))));
  drop_unreadable.commit();
  (*loaded_.lock())[name] = {image, std::chrono::steady_clock::now()};
  return {name, std::move(image)};
}

void Build::take_snapshot(const std::string& name, const wire::Sizes& sizes, const Attempt& attempt) {
  attempt.progress("taking the memory snapshot");
  Store& store = host_->store();
  store.remove(name);
  store.remove(memory_snapshot_of(name));
  store.require_room();

  const auto machine = host_->machine(fleet_, new_part_name(name_));
  const std::string memory = memory_snapshot_of(machine->id());
  const Undo clear_drafts([&] {
    host_->erase_machine(fleet_, machine->id());
    store.remove(memory);
  });
  const wire::SnapshotOrigin origin = host_->driver().origin();
  clone_disk(*machine, sizes.disk);
  machine->start({.sizes = sizes, .hostname = "sandbox", .machine_id = new_machine_id(), .will_be_saved = true},
                 attempt.stop);
  if (!services_.empty()) prepare_services(*machine, services_, defaults_, host_->access().root(), attempt);
  store.create(memory);
  machine->save(store.path_of(memory), attempt.stop);
  machine->kill();
  write_origin(store.path_of(memory), origin);
  // The disk comes last, and goes first, so it is never paired with the memory of another boot.
  store.publish(memory, memory_snapshot_of(name));
  store.publish(machine->id(), name);
}

void Build::discard(const Snapshot& snapshot) {
  const std::scoped_lock turn(taking_);
  if ((*loaded_.lock())[snapshot.name].image != snapshot.image) return;  // another launch has renewed it
  loaded_.lock()->erase(snapshot.name);
  host_->store().remove(snapshot.name);
}

}  // namespace space::agent
