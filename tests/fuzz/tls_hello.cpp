#include "agent/gateway/tls_hello.hpp"

#include <string>

#include "support/base/text.hpp"
#include "support/policy/policy.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is a byte for the size of each read, and what a guest sends.
namespace space::fuzz {
namespace {

std::optional<gateway::TlsHello> read_hello(std::string_view input, size_t step) {
  gateway::TlsHelloReader reader;
  while (!input.empty()) {
    if (auto hello = reader.feed(take_piece(input, step))) return hello;
  }
  return std::nullopt;
}

std::string without_records(std::string_view input) {
  std::string payload;
  while (!input.empty()) {
    take_piece(input, 3);
    const size_t high = take_byte(input);
    const size_t low = take_byte(input);
    payload += take_piece(input, (high << 8U) | low);
  }
  return payload;
}

}  // namespace

void check(std::string_view input) {
  const size_t step = 1 + take_byte(input);
  const auto whole = read_hello(input, SIZE_MAX);
  const auto cut = read_hello(input, step);
  PROPERTY(whole.has_value() == cut.has_value());
  if (!whole) return;
  PROPERTY(whole->host == cut->host && whole->protocols == cut->protocols && whole->encrypted == cut->encrypted);
  PROPERTY(whole->host.empty() != whole->refusal.empty());
  if (whole->host.empty()) return;
  PROPERTY(policy::canonical_host(whole->host) == whole->host);
  PROPERTY(has(to_lower(without_records(input)), whole->host));
}

}  // namespace space::fuzz
