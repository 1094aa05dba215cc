#include "tests/e2e/matrix/sites.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

// An authority that gateways trust, one certificate for the honest sites, and one for each way to be wrong.
constexpr std::string_view kCertificates = R"(
  cd '{folder}'
  new='openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
  $new -x509 -subj /CN=authority -keyout authority.key -out authority.pem
  cat authority.pem >>'{roots}'
  issue() {{
    $new -subj /CN=$1 -addext subjectAltName=$3 -keyout $1.chain |
      openssl x509 -req -CA authority.pem -CAkey authority.key -days $2 -copy_extensions copy -out $1.crt
    cat $1.crt >>$1.chain
  }}
  issue honest 30 $(printf 'DNS:%s.test,' good '*.good' '*.a.good' notgood other '*.other' good.test.other second \
    '*.wild' pinned)DNS:raw.test
  issue expired.test -1 DNS:expired.test
  $new -x509 -subj /CN=self -addext subjectAltName=DNS:self-signed.test -keyout self-signed.test.chain -out self.crt
  cat self.crt >>self-signed.test.chain)";

Json json_of(const policy::Rule& rule) {
  Json json = Json::object({{"port", to_json(rule.ports)}});
  if (!rule.host.empty()) json.set("host", rule.host.text());
  if (rule.range) json.set("range", rule.range->text());
  if (!rule.methods.empty()) json.set("methods", to_json(rule.methods));
  if (!rule.paths.empty()) json.set("paths", to_json(rule.paths));
  if (rule.protocol != policy::Protocol::kHttp) json.set("protocol", to_json(rule.protocol));
  if (!rule.credential.empty()) json.set("credential", rule.credential.substr(rule.credential.find('.') + 1));
  return json;
}

Json json_of(const std::vector<policy::Rule>& rules) {
  Json list = Json::array();
  for (const policy::Rule& rule : rules) list.push_back(json_of(rule));
  return list;
}

}  // namespace

Sites::Sites(World& world) : folder_(world.folder()) {
  run_checked(shell_in(world.sites(), fmt::format(kCertificates, fmt::arg("folder", folder_.string()),
                                                  fmt::arg("roots", world.certificate().string() + ".public"))),
              120s);
  world.start_server("servers", shell_in(world.sites(), "exec " + script("servers.py " + folder_.string())), "ready");
  // In place, since the World has mounted this very file.
  write_all(Fd::open(folder_ / "resolv.conf", O_WRONLY | O_TRUNC).get(), "nameserver 11.0.0.3\n");
}

std::string script(const std::string& name_and_arguments) {
  return fmt::format("/usr/bin/python3 -Bu {}/tests/e2e/matrix/{}", source_folder().string(), name_and_arguments);
}

std::vector<std::string> lines_with(std::string_view text, std::string_view part) {
  std::vector<std::string> found;
  for (const std::string_view line : split(text, '\n')) {
    if (line.find(part) != std::string_view::npos) found.emplace_back(line);
  }
  return found;
}

std::vector<policy::PathPattern> paths(const std::vector<std::string>& patterns) {
  std::vector<policy::PathPattern> parsed;
  parsed.reserve(patterns.size());
  for (const std::string& pattern : patterns) parsed.push_back(policy::PathPattern::parse(pattern));
  return parsed;
}

std::string yaml_of(const policy::Policy& policy) {
  return Json::object({{"allow", json_of(policy.allow)}, {"deny", json_of(policy.deny)}}).dump();
}

}  // namespace space::test
