#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/shelf/shelves.hpp"
#include "tests/e2e/harness/s3_server.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// For a home whose real agent boots nothing, and has TestS3's credentials.
Environment without_vms();
// A line of a key file.
std::string new_key_line();
// The stderr of a command that must fail.
std::string refusal_of(const Home& home, const Arguments& arguments);
// The same for an apply of this manifest, with its stdout.
std::string failed_apply(const Home& home, std::string_view manifest);
// Waits until `space drift` shows this, or finds nothing if it is empty.
void wait_for_drift(const Home& home, const std::string& text);
// `space key ls`, as in "store.main key.main v1 readable". A version that is no Vault's is left out.
Lines listed_keys(const Home& home);

// The shelves of a home's agent as they are now, opened as an upload or a wake would.
class AgentShelves {
 public:
  explicit AgentShelves(const Home& home, wire::Operator terms = {});

  // By the addresses in the fleet "test". An empty one is the node's own.
  keys::Shelf open(const std::string& store, const std::string& key);

 private:
  std::string id_of(const std::string& address);

  agent::Shelves shelves_;
};

}  // namespace space::test
