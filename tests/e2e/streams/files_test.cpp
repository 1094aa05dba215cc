#include <string>

#include "support/crypto/hash.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/e2e/streams/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Names = std::vector<std::string>;

void check_reads_and_writes(const Box& box) {
  const std::string bytes = noise(3'000'000);
  const Json written = box.send("PUT", "files?path=a/b%20c.html&mode=750&user=user", bytes).json();
  CHECK(written["path"] == "/home/user/a/b c.html");
  CHECK(written["mode"] == "0750");
  CHECK(written["owner"] == "user");
  CHECK(written["size"] == bytes.size());

  const std::string file = "files?path=/home/user/a/b%20c.html";
  const ApiReply whole = box.send("GET", file);
  CHECK(crypto::digest_of(whole.body) == crypto::digest_of(bytes));
  CHECK(whole.headers.at("content-type") == "application/octet-stream");
  CHECK(whole.headers.at("content-disposition") == "attachment");
  CHECK(whole.headers.at("x-content-type-options") == "nosniff");

  const ApiReply part = box.send("GET", file, "", {{"Range", "bytes=10-19"}, {"If-Range", whole.headers.at("etag")}});
  CHECK(part.status == 206);
  CHECK(part.body == bytes.substr(10, 10));
  CHECK(part.headers.at("content-range") == "bytes 10-19/3000000");
  CHECK(box.send("GET", file, "", {{"Range", "bytes=3000000-"}}).status == 416);

  CHECK(box.send("PUT", file + "&replace=false", "new").code() == "already_exists");
  CHECK(box.send("PUT", file).json()["size"] == 0);
  CHECK(box.send("GET", file, "", {{"Range", "bytes=10-19"}, {"If-Range", whole.headers.at("etag")}}).status == 200);
}

void check_folders(const Box& box) {
  CHECK(box.post("files/mkdir", R"({"path": "/srv/x/y"})").json()["type"] == "folder");
  box.sh(R"sh(cd /srv/x; touch a "$(printf 'z\377')"; ln -s a link; mkfifo pipe)sh");
  CHECK(box.post("files/move", R"({"from": "/srv/x/y", "to": "/srv/x/b"})").json()["name"] == "b");

  Names types;
  Json last;
  for (Json next = ""; !next.is_null();) {
    const Json page = box.send("GET", "files/list?path=/srv/x&limit=2&cursor=" + next.as_string()).json();
    for (const Json& entry : page["items"].items()) types.push_back((last = entry)["type"].as_string());
    next = page["next"];
  }
  CHECK(types == Names{"file", "folder", "link", "other", "file"});
  CHECK(last["path_base64"] == crypto::to_base64("/srv/x/z\xff"));
  CHECK(box.send("GET", "files?path=/srv/x/z%FF").status == 200);
  CHECK(box.send("GET", "files/stat?path=/srv/x/link").json()["target"] == "a");
  CHECK(box.send("GET", "files/stat?path=/srv/x/link&follow=true").json()["type"] == "file");

  CHECK(box.send("GET", "files?path=/srv/x/pipe").code() == "not_a_file");
  CHECK(box.send("GET", "files?path=/etc/shadow&user=user").status == 403);
  CHECK(box.send("GET", "files?path=a&user=nobody-at-all").code() == "no_such_user");
  CHECK(box.send("DELETE", "files?path=/srv/x").code() == "not_empty");
  CHECK(box.send("DELETE", "files?path=/srv/x&recursive=true").status == 204);
  CHECK(box.send("GET", "files/stat?path=/srv/x").code() == "no_such_file");
}

void check_bad_paths(const Box& box) {
  for (const std::string path : {"../x", "/../x", "a/../../x", "%2e%2e%2Fx", "a%00b", ""}) {
    CAPTURE(path);
    for (const char* method : {"GET", "PUT", "DELETE"}) CHECK(box.send(method, "files?path=" + path).status == 400);
    CHECK(box.send("GET", "files/watch?path=" + path).status == 400);
  }
  CHECK(box.post("files/move", R"({"from": "a", "to": "../a"})").code() == "bad_path");
}

void check_broken_transfers(const Box& box) {
  box.send("PUT", "files?path=/srv/kept/file", "old");
  const http::Link link({.origin = box.api->url(), .tls = {.ca = read_file(box.api->ca())}});
  size_t sent = 0;
  const auto breaking = [&](std::span<char> buffer) {
    if (sent > 1'000'000) throw Error("dropped", "the client dies");
    std::ranges::fill(buffer, 'x');
    sent += buffer.size();
    return buffer.size();
  };
  const http::Request upload{.method = "PUT",
                             .target = box.at("files?path=/srv/kept/file"),
                             .headers = {{"Authorization", "Bearer " + box.api->token()}}};
  CHECK(error_of([&] { link.send(upload, breaking); }).code() == "dropped");
  wait_until("the upload is given up", [&] {
    return box.api->call("GET", "/metrics").body.find(R"(open_streams{operation="writeFile"} 0)") != std::string::npos;
  });
  CHECK(box.sh("ls -A /srv/kept; cat /srv/kept/file") == "file\nold");

  box.sh("truncate -s 1G /srv/large");
  bool cut = false;
  const auto shrink = [&](std::string_view /*bytes*/) {
    if (!std::exchange(cut, true)) box.sh("truncate -s 0 /srv/large");
  };
  CHECK(error_of([&] { box.api->send({.target = box.at("files?path=/srv/large"), .on_body = shrink}); }).code() ==
        "unreachable");
}

void check_watch(const Box& box) {
  CHECK(box.send("GET", "files/watch?path=/srv/watched").status == 404);
  box.sh("mkdir -p /srv/watched/below");
  Listener listener(*box.api, {.target = box.at("files/watch?path=/srv/watched&recursive=true")});
  listener.await("ready");
  box.sh("cd /srv/watched; echo a >below/a; rm below/a; rmdir below ../watched");

  Names seen;
  for (const Event& event : listener.finish()) {
    if (event.data["path"].is_null() || event.data["path"] == "below/a") seen.push_back(event.type);
  }
  CHECK(seen == Names{"ready", "create", "write", "remove", "end"});
}

TEST_CASE("files are read, written, listed, moved and watched, and a broken transfer passes for nothing") {
  const Box box;
  check_reads_and_writes(box);
  check_folders(box);
  check_bad_paths(box);
  check_broken_transfers(box);
  check_watch(box);
}

}  // namespace
}  // namespace space::test
