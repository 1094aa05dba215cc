#include "providers/egress/authorities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "providers/sdk/types.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/crypto/certificates.hpp"
#include "support/crypto/hash.hpp"

namespace space::providers {
namespace {

constexpr Bytes kLargestFile(512 << 10);
constexpr size_t kLineWidth = 64;
constexpr size_t kShortDigest = 19;
constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
constexpr std::string_view kEnd = "-----END CERTIFICATE-----";

// What stands between the markers of each certificate.
std::vector<std::string_view> bodies_in(std::string_view text) {
  std::vector<std::string_view> bodies;
  for (size_t begin = text.find(kBegin); begin != std::string_view::npos; begin = text.find(kBegin)) {
    text.remove_prefix(begin + kBegin.size());
    bodies.push_back(text.substr(0, text.find(kEnd)));
    text.remove_prefix(bodies.back().size());
  }
  return bodies;
}

std::string in_lines(std::string body) {
  std::erase_if(body, [](unsigned char byte) { return byte <= ' '; });
  std::string pem = std::string(kBegin) + '\n';
  for (size_t start = 0; start < body.size(); start += kLineWidth) pem.append(body, start, kLineWidth) += '\n';
  return pem.append(kEnd) += '\n';
}

std::string canonical_pem(std::string text, std::string_view name) {
  // PEM is ASCII, so this is all that it takes to read UTF-16.
  std::erase(text, '\0');
  if (text.find("PRIVATE KEY") != std::string::npos) {
    throw Error("bad_ca", in_quotes(name) + " holds a private key",
                "name a file with the authority's certificate alone, and keep the key out of the repository");
  }
  std::set<std::string> certificates;
  for (const std::string_view body : bodies_in(text)) {
    const std::string pem = in_lines(std::string(body));
    try {
      crypto::read_certificate(pem);
    } catch (const Error&) {
      throw Error("bad_ca", fmt::format("certificate {} of {} is damaged", certificates.size() + 1, in_quotes(name)),
                  "export it again, in PEM");
    }
    certificates.insert(pem);
  }
  if (certificates.empty()) {
    throw Error("bad_ca", in_quotes(name) + " holds no certificate in PEM",
                "convert one in DER with: openssl x509 -inform der -in FILE");
  }
  std::string all;
  for (const std::string& pem : certificates) all += pem;
  return all;
}

}  // namespace

Type authorities_file() {
  Type type = types::scalar("path", [](const Value& value, Reading& reading) {
    const fs::path file = reading.local_path(value, value.text);
    if (fs::is_regular_file(file) && fs::file_size(file) > kLargestFile.count()) {
      throw Error("too_large",
                  fmt::format("{} is larger than the limit of {}", in_quotes(value.text), kLargestFile.text()),
                  "keep only the authorities of this server: the public ones are trusted already");
    }
    reading.upload(file);
    return Json(canonical_pem(read_file(file, kLargestFile.count()), value.text));
  });
  type.convert = [convert = std::move(type.convert)](const Value& value, Reading& reading) {
    if (value.text.find("-----BEGIN") != std::string_view::npos) {
      throw Error("bad_ca", "ca takes the path of a file, not its text", "write one such as ca: ./mirror-ca.pem");
    }
    return convert(value, reading);
  };
  return type;
}

bool are_among(std::string_view some, std::string_view all) {
  return some == all || std::ranges::includes(bodies_in(all), bodies_in(some));
}

std::string short_form_of_authorities(std::string_view pem) {
  return pem.empty() ? "" : crypto::digest_of(pem).substr(0, kShortDigest);
}

}  // namespace space::providers
