#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "agent/archive/archive.hpp"
#include "support/base/files.hpp"
#include "support/base/guarded.hpp"

namespace space::test {

constexpr size_t kMiB = 1 << 20;

class MemoryStore final : public store::ObjectStore {
 public:
  struct Object {
    std::string bytes;
    std::chrono::system_clock::time_point modified;
  };

  void put(const std::string& name, std::string_view bytes, std::stop_token stop) override;
  std::optional<std::string> get(const std::string& name, std::optional<store::Range> range,
                                 std::stop_token stop) override;
  std::optional<store::ObjectInfo> find(const std::string& name, std::stop_token stop) override;
  void list(const std::string& prefix, const std::function<void(const store::ObjectInfo&)>& each,
            std::stop_token stop) override;
  void remove(const std::string& name, std::stop_token stop) override;

  std::vector<std::string> names(const std::string& prefix) const;

  Guarded<std::map<std::string, Object>> objects;
  // Comes before each call, such as "put packs/…", on its thread.
  std::function<void(const std::string& call)> before = [](const std::string&) {};
};

// Another way to the same objects, whose calls a test can step into apart.
class StoreView final : public store::ObjectStore {
 public:
  StoreView(MemoryStore& store, std::function<void()> before) : store_(&store), before_(std::move(before)) {}

  void put(const std::string& name, std::string_view bytes, std::stop_token stop) override {
    next().put(name, bytes, stop);
  }
  std::optional<std::string> get(const std::string& name, std::optional<store::Range> range,
                                 std::stop_token stop) override {
    return next().get(name, range, stop);
  }
  std::optional<store::ObjectInfo> find(const std::string& name, std::stop_token stop) override {
    return next().find(name, stop);
  }
  void list(const std::string& prefix, const std::function<void(const store::ObjectInfo&)>& each,
            std::stop_token stop) override {
    next().list(prefix, each, stop);
  }
  void remove(const std::string& name, std::stop_token stop) override { next().remove(name, stop); }

 private:
  MemoryStore& next() {
    before_();
    return *store_;
  }

  MemoryStore* store_;
  std::function<void()> before_;
};

// A folder with the file "disk", and a shelf in memory.
struct Scene {
  explicit Scene(size_t disk_size, unsigned seed = 1);

  // Random bytes, which do not compress.
  void scribble(size_t offset, size_t size);
  void write(size_t offset, std::string_view bytes) const;
  std::string disk() const;
  agent::archive::Uploaded upload(const std::string& name, std::vector<std::string> bases = {}) const;
  // The disk of an archive.
  std::string download(const std::string& name) const;
  // "code: cause", or nothing.
  std::string failure_to_download(const std::string& name) const;

  TemporaryFolder folder;
  std::shared_ptr<MemoryStore> store = std::make_shared<MemoryStore>();
  keys::Shelf shelf;
  std::mt19937_64 random;
};

std::shared_ptr<keys::Keyring> keyring_of(const std::string& id, char byte);

}  // namespace space::test
