#include "agent/wire/image_reference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::wire {
namespace {

constexpr std::string_view kDefaultRegistry = "docker.io";
constexpr std::string_view kDefaultApiHost = "registry-1.docker.io";
constexpr std::string_view kDefaultLoginHost = "index.docker.io";
constexpr size_t kNameLimit = 255;
constexpr size_t kTagLimit = 128;
constexpr size_t kNone = std::string_view::npos;

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool is_word(char c) { return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z') || c == '_'; }

bool is_tag(std::string_view tag) {
  return !tag.empty() && tag.size() <= kTagLimit && is_word(tag.front()) &&
         std::ranges::all_of(tag, [](char c) { return is_word(c) || c == '.' || c == '-'; });
}

// Lower-case letters and digits, with `joiners` between them.
bool is_label(std::string_view label, std::string_view joiners) {
  return !label.empty() && is_lower_or_digit(label.front()) && is_lower_or_digit(label.back()) &&
         std::ranges::all_of(label, [&](char c) { return is_lower_or_digit(c) || joiners.find(c) != kNone; });
}

bool is_repository(std::string_view name) {
  return name.size() <= kNameLimit &&
         std::ranges::all_of(split(name, '/'), [](std::string_view part) { return is_label(part, "._-"); });
}

bool is_registry(std::string_view host) {
  if (const size_t colon = host.rfind(':'); colon != kNone && !host.ends_with(']')) {
    const int64_t port = parse_integer(host.substr(colon + 1)).value_or(0);
    if (port < 1 || port > 65535) return false;
    host = host.substr(0, colon);
  }
  if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
    return host.find_first_not_of("0123456789abcdef:", 1) == host.size() - 1;
  }
  return host.size() <= kNameLimit &&
         std::ranges::all_of(split(host, '.'), [](std::string_view part) { return is_label(part, "-"); });
}

// The text is not repeated, since a mistaken one may hold a login.
[[noreturn]] void refuse(std::string_view reason) {
  throw Error("bad_image_reference", fmt::format("this is not an image's name: {}", reason),
              "write it like python:3.12-slim or registry.example.com/team/app:1.2");
}

}  // namespace

ImageReference ImageReference::parse(std::string_view text) {
  if (text.find("://") != kNone) refuse("it starts with a scheme");
  ImageReference reference{.registry = std::string(kDefaultRegistry), .version = "latest"};
  std::string_view digest;
  if (const size_t at = text.find('@'); at != kNone) {
    digest = text.substr(at + 1);
    if (!crypto::is_digest(digest)) refuse("after @ must come sha256: and 64 hex digits");
    text = text.substr(0, at);
  }
  if (const size_t slash = text.find('/'); slash != kNone) {
    const std::string first = canonical_registry(text.substr(0, slash));
    if (first == "localhost" || first.find_first_of(".:") != kNone) {
      if (!is_registry(first)) refuse("its registry is not a host with an optional port");
      reference.registry = first;
      text.remove_prefix(slash + 1);
    }
  }
  if (const size_t colon = text.find(':'); colon != kNone) {
    reference.version = text.substr(colon + 1);
    if (!is_tag(reference.version)) refuse("a tag is 1 to 128 letters, digits, dots, dashes and underscores");
    text = text.substr(0, colon);
  }
  if (!is_repository(text)) refuse("a repository is up to 255 lower-case letters and digits, joined by . _ - or /");
  const bool official = reference.registry == kDefaultRegistry && text.find('/') == kNone;
  reference.repository = fmt::format("{}{}", official ? "library/" : "", text);
  if (!digest.empty()) reference.version = digest;
  return reference;
}

std::string ImageReference::text() const {
  return fmt::format("{}/{}{}{}", registry, repository, crypto::is_digest(version) ? '@' : ':', version);
}

std::string ImageReference::api_host() const {
  return registry == kDefaultRegistry ? std::string(kDefaultApiHost) : registry;
}

std::string canonical_registry(std::string_view host) {
  std::string lower = to_lower(host);
  return lower == kDefaultApiHost || lower == kDefaultLoginHost ? std::string(kDefaultRegistry) : lower;
}

std::string login_name_of(const std::string& registry) {
  return registry == kDefaultRegistry ? fmt::format("https://{}/v1/", kDefaultLoginHost) : registry;
}

}  // namespace space::wire
