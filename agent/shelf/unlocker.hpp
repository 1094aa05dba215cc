#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "agent/node/workers.hpp"
#include "agent/shelf/services.hpp"
#include "agent/wire/credentials.hpp"

namespace space::agent {

// Keeps the data keys of credentials in memory for as long as their customers' keys allow. It asks again at half the
// cache time, and drops a key when it is refused, or when that time is over with no answer. Any thread may call it.
class Unlocker {
 public:
  // Puts these keys, and no others, in force.
  using Enforce = std::function<void(const wire::DataKeys&)>;

  // It waits a moment for the first answers, so that a new agent does not take values from running gateways.
  Unlocker(ShelfServices& services, CredentialKeys needed, Enforce enforce);
  ~Unlocker();

  // Of keys that values are about to need. It waits a moment for those that are new to it.
  void announce(const std::vector<wire::CredentialKey>& keys);

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Entry {
    wire::CredentialKey key;
    std::optional<Secret> bytes;
    Time allowed_at;  // when the question was put that the service last said yes to
    Time due;
    Time announced_until;
    bool asking = false;
    bool was_asked = false;
    std::string failure;  // its code
  };

  void tick();
  void ask(const wire::CredentialKey& key);
  void enforce();

  ShelfServices* services_;
  Enforce enforce_;
  Guarded<std::map<std::string, Entry>> entries_;
  std::mutex enforcing_;
  wire::DataKeys in_force_;  // under enforcing_
  std::stop_source stopping_;
  Workers askers_{32};
  std::jthread ticker_;
};

}  // namespace space::agent
