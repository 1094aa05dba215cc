#include "planner/audit/export.hpp"

#include "planner/audit/times.hpp"
#include "tests/kit/catch.hpp"

namespace space::planner {
namespace {

using test::contains;

constexpr int64_t kSecond = 1'000'000;
constexpr int64_t kMorning = 1'772'442'847 * kSecond;  // 2026-03-02T09:14:07Z

AuditRow use() {
  return {"ci",
          "local",
          "0a",
          7,
          {kMorning + 512, "id-1", "sandbox.dev[\"a\"]", "https", "api.test", 443, "GET", "/v1", "allowed",
           "egress.api", "api.test", "credential.api", "allowed by egress.api (api.test)"}};
}

std::string exported(ExportFormat format, const std::vector<AuditRow>& rows) {
  Export document(format);
  std::string text;
  for (const AuditRow& row : rows) text += document.add({&row, 1});
  return text + document.finish();
}

TEST_CASE("an export is one document, with no entry or with several") {
  CHECK(Json::parse(exported(ExportFormat::kJson, {})) == Json::array());
  CHECK(Json::parse(exported(ExportFormat::kJson, {use(), use()})) == Json::array({json_of(use()), json_of(use())}));
  CHECK(exported(ExportFormat::kJsonl, {use()}) == json_of(use()).dump() + "\n");
  CHECK(exported(ExportFormat::kText, {use()}) ==
        "2026-03-02T09:14:07.000512Z ci sandbox.dev[\"a\"] allowed https GET api.test:443/v1 with credential.api "
        "(allowed by egress.api (api.test))\n");
  const std::string heading =
      "time,fleet,node,address,sandbox_id,outcome,protocol,method,host,port,path,credential,policy,rule,reason,count,"
      "journal,number\r\n";
  CHECK(exported(ExportFormat::kCsv, {}) == heading);
  CHECK(exported(ExportFormat::kCsv, {use()}) ==
        heading + R"x("2026-03-02T09:14:07.000512Z","ci","local","sandbox.dev[""a""]","id-1","allowed","https","GET",)x"
                  R"x("api.test",443,"/v1","credential.api","egress.api","api.test",)x"
                  R"x("allowed by egress.api (api.test)",1,"0a",7)x"
                  "\r\n");
}

TEST_CASE("a guest's text is neither a formula in a spreadsheet nor another field of a line") {
  AuditRow row = use();
  row.entry.method = "-2+3";
  row.entry.host = " =1+1";
  row.entry.path = "/a;@SUM(1);\"+1\",b=c";
  CHECK_THAT(exported(ExportFormat::kCsv, {row}), contains(R"("'-2+3"," '=1+1",443,"/a;'@SUM(1);""'+1"",b=c",)"));
  row.entry.path = "/ with credential.other";
  CHECK_THAT(exported(ExportFormat::kText, {row}), contains(R"(/\x20with\x20credential.other with credential.api)"));
}

TEST_CASE("a time is a date, a moment in any zone, or a while ago") {
  const auto read = [](std::string_view text) { return format_time(parse_time(text, kMorning)); };
  CHECK(read("2026-03-02") == "2026-03-02T00:00:00.000000Z");
  CHECK(read("2026-03-02 09:14") == "2026-03-02T09:14:00.000000Z");
  CHECK(read("2026-03-02T09:14:07.000512Z") == "2026-03-02T09:14:07.000512Z");
  CHECK(read("2026-03-02T09:14:07.5+05:30") == "2026-03-02T03:44:07.500000Z");
  CHECK(read("1h30m") == "2026-03-02T07:44:07.000000Z");
  CHECK(read("1900-01-01") == "1970-01-01T00:00:00.000000Z");
  for (const char* text : {"", "yesterday", "2026-02-30", "2026-03-02T25:00", "2026-03-02x", "02-03-2026", "5"}) {
    INFO(text);
    CHECK(test::error_of([&] { read(text); }).code() == "bad_time");
  }
}

TEST_CASE("a sandbox is named by its id or its address, and instances by their resource") {
  for (const char* name : {"id-1", "sandbox.dev[1]", "sandbox.dev", "dev", "dev[1]"}) {
    CHECK(names_sandbox(name, "id-1", "sandbox.dev[1]"));
  }
  for (const char* name : {"id", "sandbox.dev[0]", "sandbox.de", "sandbox", ""}) {
    CHECK_FALSE(names_sandbox(name, "id-1", "sandbox.dev[1]"));
  }
}

}  // namespace
}  // namespace space::planner
