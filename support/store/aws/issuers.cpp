#include "support/store/aws/issuers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/store/aws/service.hpp"
#include "support/store/aws/xml.hpp"
#include "support/store/settings_file.hpp"

namespace space::aws {
namespace {

constexpr size_t kLargestReply = 64 << 10;
constexpr store::Patience kWithSts{.tries = 3, .silence = 10s, .in_all = 15s};
// These answer at once, or are not there at all.
constexpr store::Patience kWithNeighbour{.tries = 3, .first_pause = 100ms, .silence = 2s, .in_all = 3s};
constexpr auto kContainerHosts = std::to_array<std::string_view>(
    {"localhost", "127.0.0.1", "[::1]", "169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"});

std::string setting(const Environment& environment, std::string_view name, std::string_view otherwise = {}) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string(otherwise) : found->second;
}

// Its origin, and what follows that.
std::pair<std::string, std::string> split_url(const std::string& url) {
  const size_t end = url.find_first_of("/?", url.find("//") + 2);
  return {url.substr(0, end), end == std::string::npos ? "/" : url.substr(end)};
}

// It is read each time, since its issuer replaces it.
std::string token_in(const std::string& path) {
  try {
    const auto lines = store::read_settings_file(path);
    if (!lines) throw Error("no_such_file", fmt::format("the token's file {} is missing", path));
    return std::string(trim(join(*lines, "")));
  } catch (const Error& error) {
    throw Error("no_credentials", error.cause());
  }
}

Credentials checked(const std::string& issuer, const std::string& access_key, const std::string& secret_key,
                    const std::string& token, const std::string& expiry) {
  const std::optional<Time> expires = parse_time(expiry);
  if (access_key.empty() || secret_key.empty() || !expires) {
    throw Error("no_credentials", fmt::format("the reply of {} holds no credentials", issuer));
  }
  return {access_key, Secret(secret_key), Secret(token), expires};
}

class Fixed final : public CredentialSource {
 public:
  explicit Fixed(Credentials credentials) : credentials_(std::move(credentials)) {}
  Credentials get(const std::stop_token& /*stop*/) override { return credentials_; }

 private:
  Credentials credentials_;
};

Credentials ask_sts(const Environment& environment, const std::string& region, const std::string& action,
                    const Role& role, std::string form, std::shared_ptr<CredentialSource> caller,
                    const std::stop_token& stop) {
  const Service sts(
      {.name = "sts",
       .region = region,
       .origin = split_url(setting(environment, "AWS_ENDPOINT_URL_STS", origin_at_aws("sts", region))).first,
       .credentials = std::move(caller),
       .patience = kWithSts});
  form.insert(0, fmt::format("Action={}&Version=2011-06-15&RoleArn={}&RoleSessionName={}", action,
                             http::percent_encode(role.arn),
                             http::percent_encode(role.session_name.empty() ? "space" : role.session_name)));
  const Reply reply = sts.call(
      {.method = "POST", .headers = {{"content-type", "application/x-www-form-urlencoded"}}, .body = form}, stop);
  if (reply.fault) {
    throw Error(reply.fault->passes ? "unreachable" : "no_credentials",
                fmt::format("STS has not granted the role {}: {}", printable(role.arn), reply.fault->cause),
                reply.fault->remedy);
  }
  const Xml root = Xml::parse(reply.body).value_or(Xml());
  const Xml& given = root[action + "Result"]["Credentials"];
  return checked("STS", given["AccessKeyId"].text, given["SecretAccessKey"].text, given["SessionToken"].text,
                 given["Expiration"].text);
}

// A server on this machine or its hypervisor, which takes no signature.
class Neighbour {
 public:
  Neighbour(std::string name, const std::string& origin, std::stop_token stop)
      : name_(std::move(name)),
        client_({.origin = origin, .idle_limit = kWithNeighbour.silence}),
        stop_(std::move(stop)) {}

  std::string ask(http::Request request) const {
    request.body_limit = kLargestReply;
    request.stop = stop_;
    for (store::BackOff back_off(kWithNeighbour, stop_);;) {
      try {
        http::Response reply = client_.send(request);
        if (reply.status == 200) return std::move(reply.body);
        throw Error(reply.status >= 500 || reply.status == 429 ? "unreachable" : "no_credentials",
                    fmt::format("it answered {}", reply.status));
      } catch (Error& error) {
        if (error.code() == "unreachable" && back_off.pause()) continue;
        error.add_context(name_);
        throw;
      }
    }
  }

  Credentials ask_for_credentials(http::Request request) const {
    const std::string body = ask(std::move(request));
    Json json;
    try {
      json = Json::parse(body);
    } catch (const Error&) {
      // Ignored: the parser's message would quote the reply, and the fields are found missing below.
    }
    const auto text = [&](const char* key) {
      return json.is_object() && json[key].is_string() ? json[key].as_string() : "";
    };
    return checked(name_, text("AccessKeyId"), text("SecretAccessKey"), text("Token"), text("Expiration"));
  }

 private:
  std::string name_;
  http::Client client_;
  std::stop_token stop_;
};

}  // namespace

Credentials assume_role(const Environment& environment, const std::string& region, const Role& role,
                        const Credentials& caller, const std::stop_token& stop) {
  return ask_sts(environment, region, "AssumeRole", role,
                 role.external_id.empty() ? "" : "&ExternalId=" + http::percent_encode(role.external_id),
                 std::make_shared<Fixed>(caller), stop);
}

Credentials assume_role_with_token(const Environment& environment, const std::string& region, const Role& role,
                                   const std::string& token_file, const std::stop_token& stop) {
  return ask_sts(environment, region, "AssumeRoleWithWebIdentity", role,
                 "&WebIdentityToken=" + http::percent_encode(token_in(token_file)), nullptr, stop);
}

bool may_serve_containers(const std::string& origin) {
  if (origin.find('@') != std::string::npos) return false;
  return origin.starts_with("https://") || std::ranges::any_of(kContainerHosts, [&](std::string_view host) {
           return (origin + ':').starts_with(fmt::format("http://{}:", host));
         });
}

std::optional<Credentials> ask_container_endpoint(const Environment& environment, const std::stop_token& stop) {
  const std::string relative = setting(environment, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string url =
      relative.empty() ? setting(environment, "AWS_CONTAINER_CREDENTIALS_FULL_URI") : "http://169.254.170.2" + relative;
  if (url.empty()) return std::nullopt;
  const auto [origin, target] = split_url(url);
  if (!may_serve_containers(origin)) {
    throw Error("no_credentials", "the container's credentials would come over plain HTTP from another machine",
                "give AWS_CONTAINER_CREDENTIALS_FULL_URI an https:// URL, or one on 127.0.0.1");
  }
  const std::string file = setting(environment, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token = file.empty() ? setting(environment, "AWS_CONTAINER_AUTHORIZATION_TOKEN") : token_in(file);
  http::Request request{.target = target};
  if (!token.empty()) request.headers["Authorization"] = token;
  return Neighbour("the container's credential endpoint", origin, stop).ask_for_credentials(std::move(request));
}

std::optional<Credentials> ask_instance_metadata(const Environment& environment, const std::stop_token& stop) {
  if (to_lower(setting(environment, "AWS_EC2_METADATA_DISABLED")) == "true") return std::nullopt;
  const std::string url = setting(environment, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://169.254.169.254");
  const Neighbour service("the instance's metadata service", split_url(url).first, stop);
  const std::string token = service.ask(
      {.method = "PUT", .target = "/latest/api/token", .headers = {{"X-aws-ec2-metadata-token-ttl-seconds", "60"}}});
  http::Request request{.target = "/latest/meta-data/iam/security-credentials/",
                        .headers = {{"X-aws-ec2-metadata-token", std::string(trim(token))}}};
  const std::string roles = service.ask(request);
  request.target += http::percent_encode(trim(split(roles, '\n').front()));
  return service.ask_for_credentials(std::move(request));
}

}  // namespace space::aws
