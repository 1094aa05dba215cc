#include "tests/kit/paths.hpp"

#include "support/base/files.hpp"
#include "support/base/program.hpp"

namespace space::test {

// Read at run time: a path compiled in would keep checkouts from sharing ccache's results.
fs::path source_folder() { return read_file(build_folder() / "tests/source_folder"); }

fs::path build_folder() { return program_path().parent_path().parent_path(); }

}  // namespace space::test
