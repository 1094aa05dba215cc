#pragma once

#include "tests/e2e/streams/fixtures.hpp"

namespace space::test {

// On port 80, a program that answers each request with the script /srv/site/PATH, which gets the request's head in
// $head, and the connection as its stdin and stdout. On port 7, an echo.
inline void start_guest_site(const Box& box) {
  box.send("PUT", "files?path=/srv/serve&mode=755", R"sh(#!/bin/sh
read -r method target version
head="$method $target"
while read -r line && [ ${#line} -gt 1 ]; do head="$head
${line%?}"; done
. "/srv/site${target%%\?*}"
)sh");
  box.send("PUT", "files?path=/srv/site/socket", R"sh(
key=$(echo "$head" | sed -n 's/^sec-websocket-key: //Ip')
accept=$(printf %s "${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11" | sha1sum | cut -c-40 | xxd -r -p | base64)
printf 'HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n\201\002hi' "$accept"
cat
)sh");
  box.start("nc -ll -p 80 -e /srv/serve");
  box.start("nc -ll -p 7 -e cat");
  box.sh("until [ $(netstat -ltn | grep -c LISTEN) = 2 ]; do sleep 0.1; done");
}

inline void add_page(const Box& box, const std::string& name, const std::string& script) {
  box.send("PUT", "files?path=/srv/site/" + name, script);
}

}  // namespace space::test
