#include <fmt/core.h>

#include <algorithm>

#include "agent/shelf/data_keys.hpp"
#include "agent/shelf/kinds.hpp"
#include "agent/shelf/watched.hpp"
#include "support/base/error.hpp"
#include "support/store/time_limit.hpp"

namespace space::agent {
namespace {

class KeyResource final : public Watched {
 public:
  using Watched::Watched;

 private:
  void update(ShelfEntry& entry, const Json& spec) const override {
    const auto key = from_json<wire::KeySpec>(spec);
    if (entry.key) entry.earlier.push_back(*entry.key);
    std::erase_if(entry.earlier, [&](const wire::KeySpec& earlier) { return earlier.name() == key.name(); });
    entry.key = key;
  }

  void prove(const ShelfEntry& entry, const std::optional<ShelfEntry>& /*last*/, bool /*thorough*/,
             const std::stop_token& stop) override {
    const auto key = shelves().services().key(fleet(), *entry.key);
    store::within({kServiceLimit, stop}, "key_unreachable", key->name(), [&](const auto& limited) {
      key->wrap(keys::new_data_key(), {fleet(), "proof"}, 0, limited);
      check_credentials(*key, limited);
    });
    check_data_keys(shelves(), fleet(), key, stop);
  }

  void check_credentials(keys::CustomerKey& key, const std::stop_token& stop) const {
    for (const wire::CredentialKey& locking : shelves().services().credential_keys()) {
      if (locking.fleet != fleet() || locking.key.name() != key.name()) continue;
      try {
        key.open_afresh(keys::Envelope::parse(locking.envelope), {fleet(), kCredentialsPurpose}, stop);
      } catch (Error& error) {
        error.add_context("the values of its credentials");
        throw;
      }
    }
  }

  void settle(const ShelfEntry& entry, const std::stop_token& stop) override {
    if (entry.earlier.empty()) return;
    const std::vector<std::string> problems = follow_key(shelves(), fleet(), entry.address, stop);
    if (problems.empty()) return;
    throw Error("key_not_rewrapped",
                fmt::format("{} is in use, but stored data may still need the earlier key: {}", entry.key->name(),
                            problems.front()),
                "nothing is lost: keep the earlier key until `space key rotate` succeeds. The next apply goes on");
  }
};

}  // namespace

std::shared_ptr<Resource> make_key(Shelves& shelves, const std::string& fleet, const std::string& id) {
  return std::make_shared<KeyResource>(shelves, fleet, id);
}

}  // namespace space::agent
