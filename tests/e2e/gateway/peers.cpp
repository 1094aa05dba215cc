#include "tests/e2e/gateway/peers.hpp"

#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr std::string_view kNginx = R"(
daemon off;
master_process off;
pid {0}/nginx.pid;
error_log stderr notice;
events {{}}
http {{
  log_format short '$server_protocol $request_method $host $uri $http_authorization';
  access_log {0}/nginx.log short;
  client_body_temp_path {0}/nginx-bodies;
  client_max_body_size 0;
  keepalive_requests 100000;
  proxy_http_version 1.1;
  proxy_buffering off;
  proxy_set_header Host $host;
  limit_req_zone $host zone=slow:1m rate=1r/m;
  http2_body_preread_size 1k;
  server {{
    listen 11.0.0.2:8443 ssl http2;
    ssl_certificate {1};
    ssl_certificate_key {1};
    location = /nginx {{ return 200 "nginx speaks $server_protocol\n"; }}
    location = /echo {{ return 200 "it was $http_authorization\n"; }}
    location /stall {{ limit_req zone=slow burst=10000; proxy_pass http://11.0.0.2:80; }}
    location /events {{ proxy_pass http://11.0.0.2:8081; }}
    location / {{ proxy_pass http://11.0.0.2:80; }}
  }}
}}
)";

}  // namespace

void start_site(World& world, const std::string& name, const std::string& command, const std::string& ready) {
  world.start_server(name, shell_in(world.sites(), "ip link set lo up; exec " + command), ready);
}

void start_nginx(World& world) {
  const fs::path settings = world.folder() / "nginx.conf";
  write_file(settings, fmt::format(kNginx, world.folder().string(), world.certificate().string()));
  start_site(world, "nginx", "nginx -e stderr -c " + settings.string(), "getrlimit");
}

std::string python(const std::string& script_and_arguments) {
  return fmt::format("/usr/bin/python3 -Bu {}/tests/e2e/gateway/{}", source_folder().string(), script_and_arguments);
}

Background::Background(const StandIn& guest, const World& world, const std::string& command)
    : output_(world.folder() / ("output-" + to_hex(random_bytes(4)))) {
  write_file(output_, "");
  thread_ = std::jthread(
      [&guest, script = fmt::format("timeout 150 {} >{} 2>&1", command, output_.string())] { guest.shell(script); });
}

void Background::wait_for(const std::string& words) const {
  wait_until("a client to print " + words, [&] { return read_file(output_).find(words) != std::string::npos; });
}

std::string Background::result() {
  thread_.join();
  return read_file(output_);
}

}  // namespace space::test
