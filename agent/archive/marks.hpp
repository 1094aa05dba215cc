#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <set>
#include <stop_token>
#include <string>

#include "support/store/object_store.hpp"

// How uploads and collections keep out of each other's way, with no lock. Each first writes a mark that names packs,
// and then reads the other kind's: an upload's lease names those that it means to share, and a sweep those that it
// means to remove. Whichever is second sees the first.
namespace space::agent::archive {

using PackNames = std::set<std::string>;

// Dropping it removes it from the store, if that answers at once. One that is left expires.
class Mark {
 public:
  Mark(store::ObjectStore& objects, std::string name, const PackNames& packs, std::stop_token stop);
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark();

  // Comes before each step that relies on it, from any thread. Throws "timeout" if it may have expired.
  void renew();
  // Says whether a request that relies on it may still arrive, in which case it must stay.
  void set_needed(bool needed) { needed_ = needed; }

 private:
  store::ObjectStore* objects_;
  std::string name_;
  std::string text_;
  std::stop_token stop_;
  std::atomic<std::chrono::system_clock::time_point> written_;
  bool needed_ = false;
};

// Those of one kind, by id. It removes the ones that have expired.
std::map<std::string, PackNames> read_marks(store::ObjectStore& objects, const std::string& kind,
                                            const std::stop_token& stop);

// The id of the upload that made a pack.
std::string upload_of(const std::string& pack);
std::string new_mark_id();

}  // namespace space::agent::archive
