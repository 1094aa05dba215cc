#include "tests/kit/catch.hpp"

#include "support/base/files.hpp"
#include "support/base/program.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {

Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  FAIL("no Error was thrown");
  return {"", ""};
}

void wait_until(std::string_view what, const std::function<bool()>& condition, Duration limit) {
  const Deadline deadline(limit);
  for (Duration interval = 5ms; !condition(); interval = std::min(interval * 2, 250ms)) {
    if (!deadline.pause(interval)) FAIL("gave up waiting until " << what);
  }
}

void check_golden(std::string_view name, const std::string& actual) {
  const fs::path path = source_folder() / "tests/golden" / name;
  if (setting("SPACE_UPDATE_GOLDEN")) {
    make_folders(path.parent_path(), 0755);
    write_file(path, actual, 0644);
  }
  INFO("SPACE_UPDATE_GOLDEN=1 renews " << path);
  CHECK(actual == read_file(path));
}

}  // namespace space::test
