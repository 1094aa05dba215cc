#include "server/runtime/fleet_uploads.hpp"

namespace space::server {
namespace {

std::string blob_target(const std::string& digest) { return "/v1/blobs/" + http::percent_encode(digest); }

}  // namespace

void take_upload(const Installation& installation, const std::string& fleet, const std::string& digest,
                 const http::BodySource& body) {
  Nodes& nodes = *installation.nodes;
  nodes.send(node_for_new(nodes), {.method = "PUT", .target = blob_target(digest)}, body).checked();
  installation.databases->run(
      "INSERT INTO space.uploads (fleet, digest) VALUES ($1, $2) "
      "ON CONFLICT (fleet, digest) DO UPDATE SET uploaded_at = now()",
      {fleet, digest});
  installation.databases->run("DELETE FROM space.uploads WHERE uploaded_at < now() - interval '30 days'", {});
}

std::vector<std::string> missing_uploads(const Installation& installation, const std::string& fleet,
                                         const std::set<std::string>& digests) {
  if (digests.empty()) return {};
  std::set<std::string> sent;
  for (const planner::Row& row :
       installation.databases->run("SELECT digest FROM space.uploads WHERE fleet = $1", {fleet})) {
    sent.insert(row[0]);
  }
  const http::Send send = installation.nodes->sender(node_for_new(*installation.nodes));
  std::vector<std::string> missing;
  for (const std::string& digest : digests) {
    if (!sent.contains(digest) || send({.target = blob_target(digest)}).status != 200) missing.push_back(digest);
  }
  return missing;
}

}  // namespace space::server
