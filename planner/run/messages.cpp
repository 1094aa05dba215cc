#include "planner/run/messages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/wire/oci.hpp"
#include "support/base/files.hpp"

namespace space::planner {

Assumed assumed_of(const std::string& last_commit, const Fingerprints& recorded_secrets) {
  Assumed assumed{.last_commit = last_commit};
  for (const auto& [name, fingerprint] : recorded_secrets) assumed.sensitive_variables.push_back(name);
  return assumed;
}

ImageDocuments image_documents(const Manifest& manifest) {
  ImageDocuments documents;
  for (const providers::Resource& resource : manifest.resources) {
    for (const providers::Upload& upload : resource.uploads) {
      if (resource.attributes["from"]["image_layout"] != upload.digest || documents.contains(upload.digest)) continue;
      documents.emplace(upload.digest, read_file(upload.file, wire::kImageDocumentLimit));
    }
  }
  return documents;
}

Error other_version(const std::vector<int64_t>& of_server, int64_t of_client) {
  const bool client_is_older = std::ranges::any_of(of_server, [&](int64_t version) { return version > of_client; });
  return {"other_version",
          fmt::format("the server is of {} release of space: it reads messages of the versions {}, and the client "
                      "sends version {}",
                      client_is_older ? "a newer" : "an older", to_json(of_server).dump(), of_client),
          "nothing was changed; run the same release on both"};
}

}  // namespace space::planner
