#pragma once

#include "server/api/document.hpp"
#include "server/api/metrics.hpp"
#include "server/api/router.hpp"
#include "server/api/server.hpp"

namespace space::test {

// The server's own routes, with nothing behind them.
struct AllRoutes {
  explicit AllRoutes(const Json& document = server::api_document())
      : router(document,
               {.options = &options, .databases = &databases, .nodes = &nodes, .metrics = &metrics, .ledger = &ledger},
               {}) {
    server::add_all_routes(router);
  }

  server::ServerOptions options;
  server::Databases databases{"never used"};
  server::Nodes nodes{nullptr};
  server::Metrics metrics;
  server::Ledger ledger{databases};
  server::Router router;
};

}  // namespace space::test
