#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/codec.hpp"

// The specs of goals of the kinds "store" and "key". They hold no secret.
namespace space::wire {

struct S3Spec {
  std::string bucket;
  std::string prefix;  // empty, or with a final "/"
  std::string region = "us-east-1";
  std::string endpoint;  // an origin; empty for AWS's
  bool path_style = true;
  std::string ca;       // PEM
  std::string profile;  // of the agent's AWS files; empty for its usual credentials
  SPACE_FIELDS(bucket, prefix, region, endpoint, path_style, ca, profile)
  bool operator==(const S3Spec&) const = default;
};

// It has one of the first two. Its location never changes under one id.
struct StoreSpec {
  std::optional<S3Spec> s3;
  std::string folder;        // on the node
  std::string installation;  // its id, which keeps its objects apart from another's
  SPACE_FIELDS(s3, folder, installation)
  bool operator==(const StoreSpec&) const = default;

  // "s3://bucket/prefix/" or "/srv/space/"
  std::string location() const;
  // As the operator's `stores` must list it.
  std::string permit() const;
};

// A key of the Transit engine in the operator's Vault.
struct TransitSpec {
  std::string mount = "transit";
  std::string name;
  SPACE_FIELDS(mount, name)
  bool operator==(const TransitSpec&) const = default;
};

struct KmsSpec {
  std::string key;  // an id, an alias or an ARN
  std::string region;
  std::string endpoint;  // these three as in S3Spec
  std::string ca;
  std::string profile;
  SPACE_FIELDS(key, region, endpoint, ca, profile)
  bool operator==(const KmsSpec&) const = default;
};

// It has one of the first three.
struct KeySpec {
  std::optional<TransitSpec> vault_transit;
  std::optional<KmsSpec> aws_kms;
  std::string file;  // on the node
  int64_t cache_seconds = 300;
  SPACE_FIELDS(vault_transit, aws_kms, file, cache_seconds)
  bool operator==(const KeySpec&) const = default;

  // Which key it is, however it is reached: "vault_transit:transit/ci", "aws_kms:eu-west-1/alias/ci",
  // "file:/etc/ci.key".
  std::string name() const;
  // As the operator's `keys` must list it.
  std::string permit() const;
};

// Each gives the canonical form of one field, or throws an Error with a remedy. No field can then pass for another in a
// permit, or lead out of what the permit names.
std::string checked_bucket(std::string_view text);
std::string checked_prefix(std::string_view text);
std::string checked_region(std::string_view text);
std::string checked_endpoint(std::string_view text);
// The same where keys cross in the clear, so that http:// is for loopback alone.
std::string checked_private_endpoint(std::string_view text);
std::string checked_profile(std::string_view text);
std::string checked_node_path(std::string_view text);
std::string checked_transit_mount(std::string_view text);
std::string checked_transit_name(std::string_view text);
std::string checked_kms_key(std::string_view text);

// These throw unless every field is canonical.
void check_spec(const StoreSpec& store);
void check_spec(const KeySpec& key);

}  // namespace space::wire
