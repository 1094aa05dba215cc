#include "server/api/routes.hpp"
#include "server/web/assets.hpp"
#include "support/base/error.hpp"

namespace space::server {
namespace {

void serve(std::string_view name, http::Exchange& exchange) {
  const auto asset = find_asset(name);
  if (!asset) throw Error("not_found", "the web page has no such file");
  exchange.add_header("Content-Security-Policy", kPagePolicy);
  // A guest's page, which the same server relays, gets no handle on this one's window.
  exchange.add_header("Cross-Origin-Opener-Policy", "same-origin");
  exchange.add_header("Referrer-Policy", "no-referrer");
  exchange.reply(200, asset->content_type, asset->text);
}

}  // namespace

void add_web_routes(Routes& routes) {
  routes.add_raw("getPage",
                 [](const Request& /*request*/, http::Exchange& exchange) { serve("index.html", exchange); });
  routes.add_raw("getAsset", [](const Request& request, http::Exchange& exchange) {
    serve(request.parameters["name"].as_string(), exchange);
  });
}

}  // namespace space::server
