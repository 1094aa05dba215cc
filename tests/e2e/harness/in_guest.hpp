#pragma once

#include <string>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

// What a script prints in sandbox.NAME, with its errors.
inline std::string printed_in(const Home& home, const std::string& name, const std::string& script) {
  const Finished finished = home.exec("sandbox." + name, script);
  return finished.out + finished.err;
}

// A tar archive of a program in the node's /usr/bin, with its libraries. BusyBox's own TLS checks no certificate, and
// is too old for some releases of OpenSSL.
inline std::string archive_of_program(const std::string& program) {
  return run_checked({.argv = {"sh", "-ec", "tar -ch $0 $(ldd $0 | grep -o '/[^ ]*')", "/usr/bin/" + program}}, 120s);
}

inline void install_program(const Home& home, const std::string& address, const std::string& program) {
  home.checked({"exec", address, "--", "tar", "-x", "-C", "/"}, archive_of_program(program));
}

// Two files for a template: tools.tar, with OpenSSL, and `fetch`, which asks good.test and checks its certificate.
inline void write_tls_tools(const Home& home) {
  write_file(home.fleet() / "tools.tar", archive_of_program("openssl"), 0644);
  home.write("fetch", R"(
    printf 'GET / HTTP/1.1\r\nHost: good.test\r\nConnection: close\r\n\r\n' |
      openssl s_client -quiet -verify_return_error -verify_hostname good.test -connect good.test:443 2>&1)");
}

}  // namespace space::test
