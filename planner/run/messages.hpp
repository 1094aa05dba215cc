#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/run/apply.hpp"
#include "planner/run/fingerprints.hpp"
#include "support/base/units.hpp"

// What a client and a server say to each other in a plan, an apply or a drift report. Within a version, fields may be
// added but never changed.
//
// The server keeps nothing between requests, and never waits for its client. If it lacks something, it changes nothing,
// lets go of the lock and says what it needs. The client then asks again, with that.
namespace space::planner {

constexpr int64_t kRunVersion = 1;
constexpr Bytes kLargestRunRequest = Bytes::mib(64);
constexpr std::string_view kRunEventsType = "application/x-ndjson";
constexpr Duration kLongestLockWait = 24h;

// What a client must know of a fleet before it asks.
struct Footing {
  std::vector<int64_t> versions;  // of the messages that the server reads
  std::string last_commit;        // as Precedent::commit
  Fingerprints recorded_secrets;
  Fingerprints applied_secrets;
  policy::Policy operator_policy;
  std::optional<LockHolder> locked_by;
  SPACE_FIELDS(versions, last_commit, recorded_secrets, applied_secrets, operator_policy, locked_by)
};

// The part of a Footing that a client has acted on, and that must still hold.
struct Assumed {
  std::string last_commit;
  std::vector<std::string> sensitive_variables;
  SPACE_FIELDS(last_commit, sensitive_variables)
  bool operator==(const Assumed&) const = default;
};

struct SuppliedSource {
  LocalSource from;
  std::optional<SecretField> value;
  SPACE_FIELDS(from, value)
};

// The secrets of the client's machine. They go to no plan, and to an apply only once it is approved.
struct Supplies {
  std::map<std::string, SecretField> sensitive_values;
  std::vector<SuppliedSource> sources;
  std::map<std::string, Json> secrets;  // by address, as Provider::secrets() gives them
  SPACE_FIELDS(sensitive_values, sources, secrets)
};

// The text of the manifests of local images, by digest.
using ImageDocuments = std::map<std::string, std::string>;

// Its JSON also has `manifest`, from manifest_json().
struct RunRequest {
  int64_t version = 0;
  std::string server;  // as the client knows it, which is how reports name the installation
  ImageDocuments images;
  PlanOptions options;
  bool destroy = false;
  bool refresh = true;
  bool secrets_assumed = false;
  Origin origin;
  std::optional<Assumed> assumed;
  std::optional<bool> contains_last_commit;
  std::optional<Reviewed> reviewed;
  std::optional<std::vector<Notice>> notices;  // exactly for a saved plan
  std::string format = "text";
  bool colour = false;
  std::vector<Gate> fail_on;
  bool will_be_saved = false;
  bool approved = false;
  int parallelism = kDefaultParallelism;
  int64_t lock_timeout_ms = 0;
  LockHolder runner;
  std::optional<Supplies> supplies;
  SPACE_FIELDS(version, server, images, options, destroy, refresh, secrets_assumed, origin, assumed,
               contains_last_commit, reviewed, notices, format, colour, fail_on, will_be_saved, approved, parallelism,
               lock_timeout_ms, runner, supplies)
};

// Why a run has stopped short.
struct Needs {
  bool footing = false;  // what was assumed no longer holds, and the rest of this is empty
  bool approval = false;
  Reviewed reviewed;  // the plan that was shown
  std::vector<std::string> uploads;
  std::vector<LocalSource> sources;
  std::vector<providers::Address> secrets;
  SPACE_FIELDS(footing, approval, reviewed, uploads, sources, secrets)
};

Assumed assumed_of(const std::string& last_commit, const Fingerprints& recorded_secrets);
// Reads the files of those that the manifest uses.
ImageDocuments image_documents(const Manifest& manifest);

// "other_version"
Error other_version(const std::vector<int64_t>& of_server, int64_t of_client);

}  // namespace space::planner
