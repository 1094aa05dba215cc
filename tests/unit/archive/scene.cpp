#include "tests/unit/archive/scene.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/fd.hpp"

namespace space::test {
namespace {

class OneKey final : public keys::Keyring {
 public:
  explicit OneKey(keys::DataKey key) : key_(std::move(key)) {}
  keys::DataKey current(std::stop_token /*stop*/) override { return key_; }
  keys::DataKey find(const std::string& /*id*/, std::stop_token /*stop*/) override { return key_; }

 private:
  keys::DataKey key_;
};

}  // namespace

std::shared_ptr<keys::Keyring> keyring_of(const std::string& id, char byte) {
  return std::make_shared<OneKey>(keys::DataKey{id, Secret(std::string(32, byte))});
}

void MemoryStore::put(const std::string& name, std::string_view bytes, std::stop_token /*stop*/) {
  before("put " + name);
  (*objects.lock())[name] = {std::string(bytes), std::chrono::system_clock::now()};
}

std::optional<std::string> MemoryStore::get(const std::string& name, std::optional<store::Range> range,
                                            std::stop_token /*stop*/) {
  before("get " + name);
  const auto all = objects.lock();
  if (!all->contains(name)) return std::nullopt;
  const std::string& bytes = all->at(name).bytes;
  return range ? bytes.substr(std::min<size_t>(range->offset, bytes.size()), range->length) : bytes;
}

std::optional<store::ObjectInfo> MemoryStore::find(const std::string& name, std::stop_token /*stop*/) {
  before("find " + name);
  const auto all = objects.lock();
  if (!all->contains(name)) return std::nullopt;
  return store::ObjectInfo{name, all->at(name).bytes.size(), all->at(name).modified};
}

void MemoryStore::list(const std::string& prefix, const std::function<void(const store::ObjectInfo&)>& each,
                       std::stop_token /*stop*/) {
  before("list " + prefix);
  for (const auto all = objects.lock(); const auto& [name, object] : *all) {
    if (name.starts_with(prefix)) each({name, object.bytes.size(), object.modified});
  }
}

void MemoryStore::remove(const std::string& name, std::stop_token /*stop*/) {
  before("remove " + name);
  objects.lock()->erase(name);
}

std::vector<std::string> MemoryStore::names(const std::string& prefix) const {
  std::vector<std::string> found;
  for (const auto all = objects.lock(); const auto& [name, object] : *all) {
    if (name.starts_with(prefix)) found.push_back(name);
  }
  return found;
}

Scene::Scene(size_t disk_size, unsigned seed) : shelf{store, keyring_of("one", 'k')}, random(seed) {
  write_file(folder.path() / "disk", "");
  fs::resize_file(folder.path() / "disk", disk_size);
}

void Scene::scribble(size_t offset, size_t size) {
  std::string bytes(size + 8, 0);
  for (size_t at = 0; at < size; at += 8) {
    const uint64_t word = random();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  write(offset, std::string_view(bytes).substr(0, size));
}

void Scene::write(size_t offset, std::string_view bytes) const {
  const Fd file = Fd::open(folder.path() / "disk", O_WRONLY);
  check_errno(lseek(file.get(), static_cast<off_t>(offset), SEEK_SET), "seek");
  write_all(file.get(), bytes);
}

std::string Scene::disk() const { return read_file(folder.path() / "disk"); }

agent::archive::Uploaded Scene::upload(const std::string& name, std::vector<std::string> bases) const {
  return agent::archive::upload(
      shelf, {.name = name, .folder = folder.path(), .note = "of " + name, .bases = std::move(bases)}, {});
}

std::string Scene::download(const std::string& name) const {
  const TemporaryFolder target;
  agent::archive::download(shelf, {.name = name, .folder = target.path()}, {});
  return read_file(target.path() / "disk");
}

std::string Scene::failure_to_download(const std::string& name) const {
  try {
    download(name);
    return "";
  } catch (const Error& error) {
    return error.code() + ": " + error.cause();
  }
}

}  // namespace space::test
