#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "support/base/error.hpp"
#include "support/store/aws/signature.hpp"
#include "support/store/back_off.hpp"

namespace space::aws {

// Any thread may call it.
class CredentialSource {
 public:
  virtual ~CredentialSource() = default;

  // Throws "unreachable" where a source is down, and "no_credentials" where there are none to be had.
  virtual Credentials get(const std::stop_token& stop) = 0;
  // A server has turned them down, so they may have been replaced.
  virtual void forget() {}
};

// What a server has found wrong with a call. All text in it is printable.
struct Fault {
  std::string code;     // such as NoSuchKey; empty if the reply has none
  std::string cause;    // for people
  std::string remedy;   // for what any service may find: the clock, the region, the credentials
  bool passes = false;  // it says nothing of the call, and the same may succeed later
};

struct Reply : http::Response {
  std::optional<Fault> fault;
};

struct ServiceOptions {
  std::string name;  // as in a signature: "s3", "kms" or "sts"
  std::string region;
  std::string origin;
  std::string ca;
  std::shared_ptr<CredentialSource> credentials;  // with none, calls are not signed
  store::Patience patience;
};

// "https://kms.eu-west-1.amazonaws.com"
std::string origin_at_aws(const std::string& service, const std::string& region);

// Signs calls, and repeats them while they fail in ways that pass. Any thread may call it.
class Service {
 public:
  explicit Service(ServiceOptions options);

  // The last reply. Throws as its CredentialSource does, and as http::Client.
  Reply call(const Call& call, const std::stop_token& stop) const;
  // The same where the body of a good reply is an object's, and no message. It makes room for `expected` bytes.
  Reply fetch(const Call& call, size_t expected, size_t limit, const std::stop_token& stop) const;

 private:
  Reply repeat(const Call& call, http::Request request, std::string* object) const;

  ServiceOptions options_;
  Scope scope_;
  http::Client client_;
};

}  // namespace space::aws
