#pragma once

#include <memory>
#include <string>

#include "support/keys/wrapper.hpp"
#include "support/store/aws/service.hpp"

namespace space::keys {

struct KmsOptions {
  std::string key;  // the id, alias or ARN of a symmetric key
  std::string region;
  std::string endpoint;  // an origin; empty for AWS's
  std::string ca;
  std::shared_ptr<aws::CredentialSource> credentials;
  store::Patience patience{.tries = 3, .silence = 10s, .in_all = 10s};
};

// It needs kms:Encrypt and kms:Decrypt.
std::unique_ptr<Wrapper> aws_kms(const KmsOptions& options);

}  // namespace space::keys
