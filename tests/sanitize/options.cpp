// Linked into each program of a sanitized build. Daemons start with an empty environment, and no test reads their
// stderr, so the options are compiled in, and send each report to a file for run.sh to find.
#define COMMON_OPTIONS "log_path='" SPACE_REPORT_PATH "':handle_abort=1:handle_sigill=1"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizers' own names
extern "C" {
const char* __asan_default_options() { return COMMON_OPTIONS ":detect_stack_use_after_return=1"; }
const char* __lsan_default_options() { return "print_suppressions=0"; }
// libpqxx 6.4 drops the result that tells of a lost connection: 2 KiB each time. No code of ours owns such a result.
const char* __lsan_default_suppressions() { return "leak:PQmakeEmptyPGresult\n"; }
const char* __ubsan_default_options() { return COMMON_OPTIONS ":print_stacktrace=1"; }
const char* __tsan_default_options() {
  return COMMON_OPTIONS ":exitcode=0:atexit_sleep_ms=0:suppressions='" SPACE_RACE_SUPPRESSIONS "'";
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
