#include <fmt/core.h>

#include <array>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/remote/fixtures.hpp"
#include "tests/kit/images.hpp"

namespace space::test {
namespace {

constexpr const char* kApply = "/v1/fleets/test/apply";
constexpr const char* kSecret = "a-sensitive-value";

constexpr std::string_view kWithSecrets = R"(
  variables: {token: {type: string, sensitive: true}}
  credentials: {api: {from: {env: API_TOKEN}}, hosts: {from: {env: ON_THE_HOST}}, filed: {from: {file: ./token}}}
  egress: {web: {allow: [{host: api.example.com, credential: api}]}}
  templates: {tiny: {from: {builtin: busybox}, memory: 128MiB}}
  sandboxes: {dev: {template: tiny, egress: web, env: {TOKEN: "${{ var.token }}"}}}
  outputs: {token: {value: "${{ var.token }}", sensitive: true}}
)";

std::string files_of_node(const Home& host) {
  std::string all;
  for (const auto& entry : fs::recursive_directory_iterator(host.agent_data())) {
    if (entry.is_regular_file()) all += entry.path().string() + ' ' + crypto::digest_of_file(entry.path()) + '\n';
  }
  return all;
}

std::string failure_code(const ApiReply& reply) { return last_event(reply)["error"]["code"].as_string(); }

TEST_CASE("the role plan covers drift, and changes neither the database nor the node") {
  const Home host(without_vms());
  const Runner planner(host, {"--role", "plan"});
  const Runner reader(host, {"--role", "read"});
  host.apply(fleet_of(1));
  write_file(host.path() / "operator.yaml", "version: 1\ndeny: [bad.example.com]\n");
  planner.write("motd", "hello\n");
  planner.write_manifest(R"(
    credentials: {api: {from: {env: PATH}}}
    templates: {tiny: {from: {builtin: busybox}, files: {/etc/motd: {source: ./motd}}}})");
  reader.write_manifest(fleet_of(1));
  const std::string database = dump_of_database(host);
  const std::string node = files_of_node(host);

  CHECK(planner.space({"plan", "--detailed-exitcode", "--out", planner.scratch() / "fleet.plan"}).exit_code == 2);
  CHECK(planner.space({"plan", "--destroy", "--without-secrets"}).exit_code == 0);
  CHECK(planner.space({"drift"}).exit_code == 2);
  for (const Arguments& arguments : std::vector<Arguments>{
           {"apply", "--auto-approve"}, {"destroy", "--auto-approve"}, {"apply", planner.scratch() / "fleet.plan"}}) {
    CHECK_THAT(refusal(planner, arguments), contains("role"));
  }
  CHECK(last_event(send_run(planner.api(), "/v1/fleets/test/plan", apply_request(planner)))["type"] == "end");
  CHECK(planner.api()
            .send({.method = "PUT", .target = "/v1/fleets/test/uploads/" + crypto::digest_of("x"), .body = "x"})
            .status == 403);
  CHECK_THAT(refusal(reader, {"plan"}), contains("role"));
  CHECK_THAT(reader.checked({"show"}), contains("sandbox.dev[0]"));

  CHECK(dump_of_database(host) == database);
  CHECK(files_of_node(host) == node);
}

TEST_CASE("secrets come from the runner and never from the server's host, and reach no log or table") {
  Environment of_host = without_vms();
  of_host.insert({{"API_TOKEN", "the-value-of-the-host"}, {"ON_THE_HOST", "the-value-of-the-host"}});
  Home host(of_host);
  Runner runner(host, {"--role", "apply"});
  // This one has all of the host's variables.
  const ServerCopy server = start_server_copy(host);
  runner.environment().at("SPACE_SERVER") = server.url;
  runner.write_manifest(kWithSecrets);
  runner.write("token", "a-value-in-a-file\r\n");
  runner.environment().insert({{"API_TOKEN", "the-value-of-the-runner"}, {"SPACE_VAR_token", kSecret}});

  const Finished applied = runner.space({"apply", "--auto-approve"});
  CHECK(applied.exit_code == 0);
  CHECK_THAT(applied.err, contains("Stored a new value of credential.api, from env API_TOKEN") &&
                              contains("Stored a new value of credential.filed") &&
                              contains("credential.hosts has no value: env ON_THE_HOST is absent"));
  CHECK_THAT(read_file(host.agent_data() / "records.jsonl"), contains(kSecret));
  CHECK(runner.checked({"output", "token", "--raw", "--show-sensitive"}) == kSecret);
  CHECK(runner.space({"drift"}).exit_code == 0);

  Json request = apply_request(runner);
  request.set("supplies", Json::parse(R"({"sensitive_values": {"token": "another-sensitive-value"}})"));
  const ApiReply swapped = send_run(runner.api(), kApply, request);
  CHECK(swapped.status == 400);
  const ApiReply broken = runner.api().send({.method = "POST",
                                             .target = kApply,
                                             .headers = {{"Content-Type", "application/json"}},
                                             .body = R"({"supplies": "another-sensitive-value)"});
  CHECK(broken.code() == "bad_json");

  runner.environment().erase("SPACE_VAR_token");
  CHECK(runner.space({"plan", "--without-secrets", "--detailed-exitcode"}).exit_code == 0);
  CHECK(runner.space({"drift", "--without-secrets"}).exit_code == 0);
  runner.write_manifest("variables: {token: {type: string}}\noutputs: {token: \"${{ var.token }}\"}\n");
  const Finished exposed = runner.space({"plan", "--var", std::string("token=") + kSecret});
  CHECK_THAT(exposed.err, contains("state records it as sensitive"));

  const std::string seen = applied.out + applied.err + exposed.out + exposed.err + swapped.body + broken.body +
                           host.server_log() + server.started.err() + host.agent_log() + dump_of_database(host);
  for (const std::string secret : {"sensitive-value", "the-value-of-the", "a-value-in-a-file"}) {
    CHECK(seen.find(secret) == std::string::npos);
  }
  CHECK(seen.find(runner.api().token()) == std::string::npos);
}

TEST_CASE("a registry's login comes from the runner, whatever the server's host has") {
  Home host(without_vms());
  Runner runner(host, {"--role", "apply"});
  for (Home* home : std::array<Home*, 2>{&host, &runner}) {
    home->environment()["DOCKER_CONFIG"] = home->scratch();
    write_file(home->scratch() / "config.json", "not JSON");
  }
  runner.environment().at("SPACE_SERVER") = start_server_copy(host).url;
  runner.write_manifest("templates: {image: {from: {image: '127.0.0.1:1/app:v1'}}}");
  CHECK_THAT(refusal(runner, {"apply", "--auto-approve"}), contains((runner.scratch() / "config.json").string()));

  write_file(runner.scratch() / "config.json",
             R"({"auths": {"127.0.0.1:1": {"username": "ann", "password": "a-password"}}})");
  runner.checked({"apply", "--auto-approve"});
  CHECK_THAT(dump_of_database(host), !contains("a-password"));
}

TEST_CASE("a request that the program would not send cannot pass a token's scope, the operator, a rule or protection") {
  const Home host(without_vms());
  Runner runner(host, {"--role", "apply", "--fleet", "test"});
  write_file(host.path() / "operator.yaml", "version: 1\nshared: true\ndeny: [bad.example.com]\n");
  host.checked({"operator", "apply"});
  write_file(host.path() / "operator.yaml", "version: 1\n");
  runner.environment()["SPACE_OPERATOR_FILE"] = host.path() / "operator.yaml";
  runner.apply(R"(
    egress: {web: {allow: ["*.example.com"]}}
    templates: {tiny: {from: {builtin: busybox}}}
    sandboxes: {dev: {template: tiny, egress: web, lifecycle: {prevent_destroy: true}}})");
  CHECK_THAT(runner.checked({"explain", "sandbox.dev", "https://bad.example.com/"}), contains("operator"));
  const Json usual = apply_request(runner);
  const std::string before =
      join(sql(host.database_url(), "SELECT row::text FROM space.resources AS row ORDER BY 1"), "\n");
  const auto with_rule = [&](const std::string& rule) {
    Json request = usual;
    edit_resource(request, "egress.web", "allow", Json::array({Json::parse(rule)}));
    return send_run(runner.api(), kApply, request);
  };
  const auto with = [&](std::string_view key, const Json& value, const std::string& target = kApply) {
    Json request = usual;
    request.set(key, value);
    return send_run(runner.api(), target, request);
  };
  const Json of_other = Json::object({{"fleet", "other"}});

  CHECK(with("manifest", of_other, "/v1/fleets/other/apply").status == 403);
  CHECK(with("manifest", of_other, "/v1/fleets/other/plan").status == 403);
  CHECK(with("manifest", of_other).code() == "bad_request");
  CHECK(failure_code(with_rule(R"({"host": "a.example.com", "ports": [443], "upstream": "192.0.2.7:443"})")) ==
        "not_permitted");
  CHECK(with_rule(R"({"host": "a.example.com", "ports": [53], "protocol": "tcp"})").code() == "bad_manifest");
  CHECK(failure_code(with("manifest", Json::object({{"fleet", "test"}}))) == "prevent_destroy");
  CHECK(with("destroy", true).code() == "bad_request");
  CHECK(with("parallelism", 0).code() == "bad_request");
  const ApiReply newer = with("version", 2);
  CHECK(newer.code() == "other_version");
  CHECK_THAT(newer.body, contains("an older release"));
  CHECK(runner.api()
            .send({.method = "POST",
                   .target = kApply,
                   .headers = {{"Content-Type", "application/json"}},
                   .body = std::string(65 << 20, ' ')})
            .status == 413);

  CHECK(join(sql(host.database_url(), "SELECT row::text FROM space.resources AS row ORDER BY 1"), "\n") == before);
  CHECK_THAT(host.checked({"operator", "show"}), contains("bad.example.com"));
}

TEST_CASE("a fleet can use a file only by sending its bytes, though the node has it from another") {
  Home host(without_vms());
  const Runner runner(host, {"--role", "apply", "--fleet", "test"});
  const std::string digest = crypto::digest_of("private\n");
  constexpr std::string_view kTemplates = R"(
templates:
  tiny: {from: {builtin: busybox}, files: {/etc/motd: {source: ./motd}}}
  image: {from: {image: ./layout}}
)";
  for (const Home* home : std::array<const Home*, 2>{&host, &runner}) {
    home->write("motd", "private\n");
    OciLayout layout(home->fleet() / "layout");
    layout.tag("v1", layout.add_image({{tar::file("a")}}));
  }
  host.apply(fmt::format("version: 1\nfleet: other\n{}", kTemplates));
  REQUIRE(fs::exists(host.agent_data() / "blobs" / digest));
  runner.write_manifest(kTemplates.substr(1, kTemplates.find("  image") - 1));
  const Json request = apply_request(runner);
  const auto upload = [&](const std::string& fleet, const std::string& bytes) {
    return runner.api().send({.method = "PUT",
                              .target = fmt::format("/v1/fleets/{}/uploads/{}", fleet, digest),
                              .headers = {{"Content-Type", "application/octet-stream"}},
                              .body = bytes});
  };

  CHECK(upload("test", "a guess\n").code() == "digest_mismatch");
  CHECK(upload("other", "private\n").status == 403);
  CHECK(last_event(send_run(runner.api(), kApply, request))["needs"]["uploads"] == Json::array({digest}));
  CHECK(outcomes(runner).empty());

  // Each request may meet another copy of the server.
  CHECK(upload("test", "private\n").status == 204);
  const Api copy(start_server_copy(host).url, runner.api().ca(), runner.api().token());
  CHECK(last_event(send_run(copy, kApply, request))["exit_code"] == 0);

  CHECK_THAT(runner.apply(kTemplates).err, contains("Sending 3 files to the server."));
  fs::remove(host.agent_data() / "blobs" / digest);
  CHECK_THAT(runner.space({"apply", "--auto-approve", "--replace", "template.*"}).err, contains("Sending 1 file to"));
}

TEST_CASE("slow: a template is built on the node from a runner's files, and a failed step is told as on the host") {
  const Home host;
  Runner runner(host, {"--role", "apply"});
  const std::string large = random_bytes(24 << 20);
  write_file(runner.fleet() / "large", large);
  runner.environment()["SPACE_VAR_token"] = kSecret;
  runner.write_manifest(R"(
    variables: {token: {type: string, sensitive: true}}
    templates:
      tiny: {from: {builtin: busybox}, memory: 128MiB, files: {/large: {source: ./large}}}
      broken: {from: {builtin: busybox}, memory: 128MiB, run: ["echo ${{ var.token }}; exit 7"]}
    sandboxes: {dev: {template: tiny}, never: {template: broken}})");

  const Finished applied = runner.space({"apply", "--auto-approve"});

  CHECK(applied.exit_code == 1);
  CHECK_THAT(applied.err, contains("error: cannot create template.broken") &&
                              contains("Left undone: create sandbox.never") && contains("Apply failed: 2 steps done") &&
                              !contains(kSecret));
  host.write_manifest("");
  CHECK_THAT(host.exec("sandbox.dev", "sha256sum /large").out, contains(crypto::digest_of(large).substr(7)));
}

}  // namespace
}  // namespace space::test
