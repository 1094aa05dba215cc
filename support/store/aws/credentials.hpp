#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "support/base/guarded.hpp"
#include "support/store/aws/environment.hpp"
#include "support/store/aws/service.hpp"

namespace space::aws {

struct Login {
  Environment environment;
  std::string profile;  // if it is set, no other source is tried
  std::string region;   // where STS is asked
};

// From the first source that has any: the variables of an access key, those of a web identity, the profile, the
// container's endpoint, the instance's metadata. Throws as a CredentialSource does.
Credentials find_credentials(const Login& login, const std::stop_token& stop);

// Finds them again some minutes before they expire, or after a minute if they never do, since a file may have changed.
// While that fails it gives the last ones, as long as they hold.
class CredentialCache final : public CredentialSource {
 public:
  explicit CredentialCache(Login login) : login_(std::move(login)) {}

  Credentials get(const std::stop_token& stop) override;
  void forget() override { held_.lock()->reset(); }

 private:
  struct Held {
    Credentials credentials;
    Time renew_at;
  };

  std::optional<Held> usable() const;

  Login login_;
  std::timed_mutex renewing_;  // lets one caller ask at a time, and guards no data
  Guarded<std::optional<Held>> held_;
};

}  // namespace space::aws
