#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/runtime/databases.hpp"
#include "support/base/json.hpp"
#include "support/base/secret.hpp"

namespace space::server {

struct Outcome {
  int status = 0;
  Json body;
};

// One try at a request that the ledger is to remember.
struct Attempt {
  std::string id;  // the same for every try, and the id of its operation
  std::string token_id;
  Secret token;
  std::string operation;    // as the API's document names it
  std::string fingerprint;  // of all that was asked
  std::string change_id;
  std::string request_id;
  // Whether its rows must reach the disk before we go on. Otherwise a crash of the database may lose the last of them,
  // and then a retry runs again.
  bool durable = false;
  bool is_retry = false;  // an earlier try came to no final reply
};

struct LedgerEntry {
  std::string id;
  std::string operation;
  std::string fingerprint;
  std::string request_id;  // of its last try
  bool running = false;
  bool is_final = false;           // no retry runs again
  std::optional<Outcome> outcome;  // none while it runs, or if its server died
  std::string created_at;
  std::optional<std::string> finished_at;
};

// Remembers requests for a day, in the database, for all copies of the server. Any thread may call it.
class Ledger {
 public:
  explicit Ledger(Databases& databases);
  ~Ledger();

  // Whether the caller is to run it, and then end() it. If so, it sets `is_retry`, and `change_id` to that of the
  // last try. If not, another try runs, or has ended for good, or had another fingerprint.
  bool begin(Attempt& attempt);
  // For this try and those after it.
  void set_change_id(const Attempt& attempt, const std::string& change_id);
  // It does not throw: what the database does not take now is kept for tend().
  void end(const Attempt& attempt, const Outcome& outcome, bool is_final);
  std::optional<LedgerEntry> find(const std::string& id, const std::string& token_id, const Secret& token);

  // Catches up after the database has been away. Call it often.
  void tend();
  void forget_expired();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::server
