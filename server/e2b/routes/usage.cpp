#include "server/e2b/usage.hpp"

#include "server/e2b/records.hpp"
#include "server/e2b/table.hpp"
#include "server/runtime/commands.hpp"
#include "server/runtime/daemon.hpp"
#include "server/runtime/tokens.hpp"

namespace space::server::e2b {
namespace {

constexpr Duration kSampleLimit = 20s;
constexpr size_t kMostPrinted = 16 << 10;

// The row keeps the latest hundred.
void take_sample(const Call& call, const Record& record, int64_t now) {
  constexpr const char* kAppend = R"(
    UPDATE space.e2b_sandboxes
    SET samples = CASE WHEN jsonb_array_length(samples) < 100 THEN samples ELSE samples - 0 END || $2::jsonb
    WHERE id = $1)";
  const Context& context = *call.context;
  const CommandResult result =
      run_command(reach_daemon(context.databases(), context.nodes(), call.caller, record.claim.id),
                  {.id = random_id(),
                   .argv = {"/bin/sh", "-c", kUsageScript},
                   .user = "0",
                   .workdir = "/",
                   .timeout = kSampleLimit},
                  kSampleLimit, kMostPrinted, context.give_up);
  context.databases().run(kAppend, {record.claim.id, read_usage(result.out, record.options.sizes.cpus, now).dump()});
}

// Nothing is measured until someone asks, so an idle sandbox stays idle.
Reply list_samples(const Call& call) {
  const int64_t now = wire::now_ms() / 1000;
  const int64_t start = call.number("start", 0, 0, INT64_MAX);
  const int64_t end = call.number("end", now, 0, INT64_MAX);
  const Record record = find_record(*call.context, call.caller, call.id());
  if (record.claim.state == "running" && call.caller.has(Role::kRun)) take_sample(call, record, now);
  Json samples = Json::array();
  for (const planner::Row& row :
       call.context->databases().run("SELECT samples FROM space.e2b_sandboxes WHERE id = $1", {record.claim.id})) {
    const Json kept = Json::parse(row[0]);
    for (const Json& sample : kept.items()) {
      const int64_t time = sample["timestampUnix"].as_integer();
      if (time >= start && time <= end) samples.push_back(sample);
    }
  }
  return {.body = samples};
}

}  // namespace

void add_usage_routes(Table& table) {
  table.control("getMetrics", "GET", "/sandboxes/{id}/metrics", Role::kRead, list_samples);
}

}  // namespace space::server::e2b
