#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "agent/vm/guest.hpp"
#include "agent/wire/recipe.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// What a guest should trust.
struct Roots {
  std::string own;            // the node's, in PEM
  bool needs_public = false;  // it has a rule under which it sees a server's own certificate
  bool operator==(const Roots&) const = default;
};

// For the programs that do not read the system's bundle unless they are told to.
wire::Environment trust_environment();

// Keeps one VM's guest trusting the node's root. The guest may refuse or stall, so the work has a thread of its own,
// and only what needs that very guest waits for it. Any thread may call it.
class GuestTrust {
 public:
  GuestTrust(std::shared_ptr<Guest> guest, std::string machine_id);

  // Begins the work, unless the guest has them, or has lately refused them. It does not block.
  void offer(const Roots& roots);
  // Offers them, and waits unless the guest has failed at them before. Returns why it lacks them, if it does.
  std::optional<std::string> await(const Roots& roots, const Deadline& deadline);
  // Forgets a failure, such as one that a pause has caused.
  void try_afresh();
  // Takes the root off the guest's disk, for good.
  void withdraw(const Deadline& deadline);

 private:
  struct Status {
    std::optional<Roots> held;
    std::optional<Roots> tried;
    bool working = false;
    bool is_retry = false;
    bool withdrawn = false;
    std::string failure;
    std::chrono::steady_clock::time_point retry_at;
  };

  void begin(Status& status, const Roots& roots);
  void work(const Roots& roots, const std::stop_token& stop);

  std::shared_ptr<Guest> guest_;
  std::string machine_id_;
  Guarded<Status> status_;
  std::condition_variable_any ended_;
  std::jthread worker_;  // replaced only under the lock of `status_`
};

}  // namespace space::agent
