#include "agent/gateway/tls_hello.hpp"

#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

using namespace std::string_literals;
using test::contains;

std::string sized(const std::string& bytes) {
  return std::string{static_cast<char>(bytes.size() >> 8U), static_cast<char>(bytes.size())} + bytes;
}

std::string entry(const std::string& name) { return '\0' + sized(name); }
std::string server_names(const std::string& entries) { return "\0\0"s + sized(sized(entries)); }

std::string hello(const std::string& extensions, size_t record_size = 16384) {
  const std::string message =
      "\1\0"s + sized("\3\3" + std::string(32, 'r') + '\0' + sized("\xc0\x2f") + "\1\0"s + sized(extensions));
  std::string records;
  for (size_t start = 0; start < message.size(); start += record_size) {
    records += "\x16\3\1" + sized(message.substr(start, record_size));
  }
  return records;
}

std::string outcome(const std::string& bytes, size_t read_size = 1 << 20) {
  TlsHelloReader reader;
  for (size_t start = 0; start < bytes.size(); start += read_size) {
    if (const auto found = reader.feed(bytes.substr(start, read_size))) return found->host + found->refusal;
  }
  return "waiting";
}

TEST_CASE("the server's name is found however the hello is cut") {
  const std::string extension = server_names(entry("Good.Test."));
  CHECK(outcome(hello(extension)) == "good.test");
  CHECK(outcome(hello(extension), 1) == "good.test");
  CHECK(outcome(hello(extension, 7), 3) == "good.test");
  CHECK(outcome(hello(extension).substr(0, 60)) == "waiting");
}

TEST_CASE("a hello that does not name exactly one host is refused") {
  CHECK_THAT(outcome(hello("")), contains("names no server"));
  for (const std::string& entries : {entry("good.test") + entry("other.test"), entry("good.test\0.other.test"s),
                                     entry("192.0.2.1"), entry(""), '\1' + sized("good.test"), ""s}) {
    CHECK_THAT(outcome(hello(server_names(entries))), contains("not one host name"));
  }
  CHECK_THAT(outcome(hello(server_names(entry("good.test")) + server_names(entry("other.test")))),
             contains("malformed"));
  CHECK_THAT(outcome("\x16 is not followed by TLS"), contains("malformed"));
}

TEST_CASE("a hello tells which protocols it offers, and whether it holds an encrypted one") {
  const std::string name = server_names(entry("good.test"));
  const auto read = [&](const std::string& more) { return TlsHelloReader().feed(hello(name + more)).value(); };
  CHECK(read("\0\x10"s + sized(sized("\2h2\x08http/1.1"))).protocols == std::vector<std::string>{"h2", "http/1.1"});
  CHECK(read("\0\x10"s + sized(sized("\2h2\x09http/1.1"))).protocols == std::vector<std::string>{"h2"});
  CHECK_FALSE(read("").encrypted);
  CHECK(read("\xfe\x0d" + sized("sealed")).encrypted);
  CHECK(read("\xff\xce" + sized("sealed")).encrypted);
}

TEST_CASE("a hello may be large, but not without end") {
  const std::string extensions = server_names(entry("good.test")) + "\0\x15"s + sized(std::string(40000, '\0'));
  CHECK(outcome(hello(extensions)) == "good.test");
  CHECK_THAT(outcome(hello(extensions, 5)), contains("too long"));
}

}  // namespace
}  // namespace space::gateway
