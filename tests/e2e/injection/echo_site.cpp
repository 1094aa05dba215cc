#include "tests/e2e/injection/echo_site.hpp"

#include <fmt/core.h>

#include "tests/kit/paths.hpp"

namespace space::test {

EchoSite::EchoSite(World& world) : folder_(world.folder()) {
  run_checked(shell_in(world.sites(), "ip link set lo up"), 120s);
  world.start_server("echo",
                     {.argv = {"python3", script("echo_site.py"), world.certificate(), repositories()},
                      .before_exec = shell_in(world.sites(), "").before_exec},
                     "ready");
  write_file(folder_ / "nginx.conf", fmt::format(R"(
    daemon off; master_process off; pid nginx.pid; error_log stderr notice;
    events {{}}
    http {{
      access_log off; client_body_temp_path temp; proxy_temp_path temp;
      fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
      server {{
        listen 8444 ssl http2; ssl_certificate {0}; ssl_certificate_key {0};
        location / {{
          proxy_pass http://11.0.0.2:8081; proxy_http_version 1.1; proxy_buffering off;
          proxy_set_header Host $http_host;
        }}
      }}
    }})",
                                                 world.certificate().string()));
  world.start_server("nginx",
                     {.argv = {"nginx", "-e", "stderr", "-p", folder_, "-c", "nginx.conf"},
                      .before_exec = shell_in(world.sites(), "").before_exec},
                     "event method");
}

std::string script(const std::string& name) { return source_folder() / "tests/e2e/injection" / name; }

}  // namespace space::test
