#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace space::store {

struct ObjectInfo {
  std::string name;
  uint64_t size = 0;
  std::chrono::system_clock::time_point modified;  // by the store's clock
};

struct Range {
  uint64_t offset = 0;
  uint64_t length = 0;  // above 0
};

// Named objects, in a bucket or a folder. A name is segments of a-z, 0-9, ".", "_" and "-", joined by "/". What a call
// has written or removed, every later call sees, a listing too. Any thread may call it, and each call is safe to
// repeat.
//
// Calls retry by themselves, and then throw "store_unreachable", "store_refused" or "no_space"; "cancelled" after a
// stop.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // The object appears whole or not at all. Once this returns it is durable, and its checksum has been compared.
  virtual void put(const std::string& name, std::string_view bytes, std::stop_token stop) = 0;
  // Nothing if there is no such object. A range that passes its end gives fewer bytes, or none.
  // Throws "too_large" past 256 MiB.
  virtual std::optional<std::string> get(const std::string& name, std::optional<Range> range, std::stop_token stop) = 0;
  virtual std::optional<ObjectInfo> find(const std::string& name, std::stop_token stop) = 0;
  // Those whose names start with `prefix`, in any order, a page at a time.
  virtual void list(const std::string& prefix, const std::function<void(const ObjectInfo&)>& each,
                    std::stop_token stop) = 0;
  virtual void remove(const std::string& name, std::stop_token stop) = 0;
};

}  // namespace space::store
