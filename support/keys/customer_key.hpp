#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "support/base/deadline.hpp"
#include "support/base/error.hpp"
#include "support/base/guarded.hpp"
#include "support/keys/envelope.hpp"
#include "support/keys/keyring.hpp"
#include "support/keys/wrapper.hpp"

namespace space::keys {

// Whose a data key is, and what it is for. Its envelope opens for the same alone.
struct Owner {
  std::string fleet;
  std::string purpose;  // "archives" or "credentials"
};

DataKey new_data_key();

// Puts data keys in envelopes and takes them out, and remembers what it has opened for a while. Any thread may call it.
// Calls throw as a Wrapper's do, and any refusal empties the memory.
class CustomerKey {
 public:
  // `name` says which key it is, in envelopes and to people.
  CustomerKey(std::string name, std::unique_ptr<Wrapper> wrapper, Duration cache_time);

  const std::string& name() const { return name_; }
  std::string_view service() const { return wrapper_->service(); }

  // It has been seen to open again. `created_at` is 0 for a new data key.
  Envelope wrap(const DataKey& key, const Owner& owner, int64_t created_at, const std::stop_token& stop);
  // From memory, if the service was asked less than the cache time ago.
  DataKey open(const Envelope& envelope, const Owner& owner, const std::stop_token& stop);
  // Asks the service.
  DataKey open_afresh(const Envelope& envelope, const Owner& owner, const std::stop_token& stop);
  void forget_expired();

 private:
  struct Opened {
    Secret bytes;
    std::chrono::steady_clock::time_point expires;
  };

  struct Memory {
    std::map<std::string, Opened> opened;
    uint64_t refusals = 0;
  };

  void heed(const Error& error);
  Secret unwrap(const Envelope& envelope, const Owner& owner, const std::stop_token& stop);

  std::string name_;
  std::unique_ptr<Wrapper> wrapper_;
  Duration cache_time_;
  Guarded<Memory> memory_;
};

}  // namespace space::keys
