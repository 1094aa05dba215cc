#pragma once

#include <memory>
#include <string>

#include "support/store/aws/service.hpp"
#include "support/store/object_store.hpp"

namespace space::store {

struct S3Options {
  std::string bucket;
  std::string prefix;  // goes before every name
  std::string region;
  std::string endpoint;  // an origin; empty for AWS's
  bool path_style = true;
  std::string ca;  // PEM; with none, the system's roots
  std::shared_ptr<aws::CredentialSource> credentials;
  size_t part_size = 8 << 20;  // an object of more than two goes in parts. Servers take none below 5 MiB.
  int page_size = 1000;
  Patience patience;

  // Where requests go.
  std::string origin() const;
};

// A bucket of S3, or of a server that is compatible. Making it calls no server.
std::shared_ptr<ObjectStore> s3_store(const S3Options& options);

}  // namespace space::store
