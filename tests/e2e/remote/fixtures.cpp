#include "tests/e2e/remote/fixtures.hpp"

#include <algorithm>

#include "support/base/text.hpp"

namespace space::test {

Runner::Runner(const Home& host, const Arguments& token_flags) : Home(without_vms()), api_(host, token_flags) {
  environment().merge(api_.environment());
}

std::string dump_of_database(const Home& host) {
  const std::string url = host.database_url();
  std::string dump;
  for (const std::string& table : sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'space' ORDER BY 1")) {
    // A row's version changes with any write, even of the same values.
    dump += table + '\n' +
            join(sql(url, "SELECT xmin || ' ' || row::text FROM space." + table + " AS row ORDER BY 1"), "\n") + '\n';
  }
  return dump;
}

Json apply_request(const Runner& runner) {
  const fs::path file = runner.scratch() / "request.plan";
  runner.checked({"plan", "--out", file});
  const Json manifest = Json::parse(read_file(file))["plan"];
  Json secrets = Json::object();
  for (const Json& resource : manifest["resources"].items()) secrets.set(resource["address"].as_string(), {});
  return Json::object(
      {{"version", 1}, {"manifest", manifest}, {"approved", true}, {"supplies", Json::object({{"secrets", secrets}})}});
}

void edit_resource(Json& request, const std::string& address, std::string_view key, const Json& value) {
  Json manifest = request["manifest"];
  Json::Array resources = manifest["resources"].items();
  const auto found = std::ranges::find_if(resources, [&](const Json& each) { return each["address"] == address; });
  REQUIRE(found != resources.end());
  Json attributes = (*found)["attributes"];
  attributes.set(key, value);
  found->set("attributes", attributes);
  manifest.set("resources", resources);
  request.set("manifest", manifest);
}

ApiReply send_run(const Api& api, const std::string& target, const Json& request) {
  return api.send(
      {.method = "POST", .target = target, .headers = {{"Content-Type", "application/json"}}, .body = request.dump()});
}

Json last_event(const ApiReply& reply) {
  INFO(reply.body);
  REQUIRE(reply.status == 200);
  return Json::parse(last_lines(reply.body, 1));
}

}  // namespace space::test
