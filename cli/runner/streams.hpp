#pragma once

namespace space::cli {

// Whether the runner of GitHub Actions may be what reads stdout or stderr. A file is not, and neither is a pipe that
// the step's own script has put on stdout. In doubt, it is.
bool reaches_runner(int fd);
// As after 2>&1.
bool stdout_is_stderr();

}  // namespace space::cli
