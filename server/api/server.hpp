#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "planner/installation/store.hpp"
#include "server/runtime/nodes.hpp"
#include "support/http/tls.hpp"

namespace space::server {

struct ServerOptions {
  std::string address = "127.0.0.1";
  uint16_t port = 0;  // 0 picks a free one
  http::Tls tls;      // its certificate and key
  std::string database_url;
  Nodes::Locate locate_nodes;
  std::function<planner::KeySource()> keys;  // what seals credentials
  std::filesystem::path home;                // SPACE_HOME
};

// Migrates the database, then serves from construction to destruction, which lets requests under way end first.
class Server {
 public:
  explicit Server(ServerOptions options);
  ~Server();

  uint16_t port() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::server
