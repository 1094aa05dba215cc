#include "agent/wire/guest_files.hpp"
#include "guest/protocol/commands.hpp"
#include "tests/kit/catch.hpp"

namespace space::wire {
namespace {

using guest::FileInfo;
using guest::FileRequest;
using test::error_of;

// A daemon whose every task gives this output.
FileAccess answering(const std::string& out, uint8_t exit_code = 0, const std::string& err = "") {
  return {[=](std::string_view operation, const std::string& /*argument*/, const Deadline& /*deadline*/) {
    return operation == "read" ? guest::encode(guest::Output{out, err, guest::Exit{exit_code}}) : "";
  }};
}

std::string records(const std::vector<FileInfo>& infos) { return guest::encode(infos); }

Error read_error(const FileAccess& access) {
  return error_of([&] {
    FileTask task(access, {.action = FileRequest::kRead}, 60s);
    task.info(60s);
    while (!task.read(60s).empty()) {
    }
  });
}

TEST_CASE("a guest cannot make a file longer or shorter than it announced, or choose the code of a failure") {
  const std::string header = records({{.size = 3}});
  for (const std::string& out : {header + "four", header + "2", std::string(), std::string(8, '\xff')}) {
    CHECK(read_error(answering(out)).code() == "bad_guest");
  }

  const auto failing = [](const guest::Failure& failure) {
    return read_error(answering("", guest::kExitFileFailure, guest::encode(failure)));
  };
  CHECK(failing({"no_such_file", "gone"}).code() == "no_such_file");
  CHECK(failing({"unreachable", "\x1b[2J"}).code() == "guest_failed");
  CHECK(failing({"unreachable", "\x1b[2J"}).cause() == "\\x1b[2J");
}

TEST_CASE("an old daemon's refusal of a file task has the code old_daemon") {
  const FileAccess old = answering("", guest::kExitCannotRun, "space: the sandbox's daemon is too old for task.file\n");
  CHECK(read_error(old).code() == "old_daemon");
}

TEST_CASE("a guest cannot make a list longer than its limit") {
  const FolderPage page = list_files(answering(records(std::vector<FileInfo>(100))), "/", "", 7, 60s);
  CHECK(page.entries.size() == 7);
  CHECK(page.more);

  const std::vector<std::string> blanks(guest::kMaxListedStructs + 1);
  CHECK_FALSE(guest::decode<guest::ProcessList>(guest::encode(std::vector{guest::encode(blanks)})));
}

}  // namespace
}  // namespace space::wire
