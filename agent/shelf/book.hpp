#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/wire/shelves.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// A store or a key, as it was when it was last seen to work.
struct ShelfEntry {
  std::string fleet;
  std::string address;
  std::optional<wire::StoreSpec> store;
  std::optional<wire::KeySpec> key;
  std::vector<wire::KeySpec> earlier;  // other keys that it has named, which may still wrap something
  bool retired = false;                // its resource has been deleted
  SPACE_FIELDS(fleet, address, store, key, earlier, retired)
  bool operator==(const ShelfEntry&) const = default;
};

// The entries outlast their goals, since what lies in a store does. Any thread may call it.
class ShelfBook {
 public:
  using Entries = std::map<std::string, ShelfEntry>;  // by the resource's id

  // Throws "newer_format".
  explicit ShelfBook(std::filesystem::path file);

  std::optional<ShelfEntry> find(const std::string& fleet, const std::string& id) const;
  // Those that are not retired come first.
  std::vector<ShelfEntry> of_fleet(const std::string& fleet) const;
  Entries all() const { return entries_.copy(); }
  // It holds once it is on the disk.
  void change(const std::function<void(Entries&)>& edit);

 private:
  std::filesystem::path file_;
  std::mutex saving_;  // makes writers take turns, and guards no data
  Guarded<Entries> entries_;
};

}  // namespace space::agent
