#include <fcntl.h>
#include <seccomp.h>
#include <unistd.h>

#include <array>
#include <string>

// The linker puts these around three calls of a sanitized `space`.
namespace {

// The search stops the threads by ptrace, which the gateway may not.
bool can_find_leaks = true;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are the sanitizers' and ld's
extern "C" {

[[gnu::weak]] int __lsan_do_recoverable_leak_check();
[[gnu::weak]] void _ZN7__ubsan27InitAsStandaloneIfNecessaryEv();
void __sanitizer_sandbox_on_notify(void* arguments);
void __sanitizer_set_report_fd(void* fd);
void __sanitizer_symbolize_pc(void* pc, const char* format, char* text, size_t size);

// `space` ends by _Exit, which would skip the search for leaks.
[[noreturn]] void __wrap__Exit(int code) {
  if (can_find_leaks && __lsan_do_recoverable_leak_check != nullptr) __lsan_do_recoverable_leak_check();
  _exit(code);
}

// AddressSanitizer needs this one call more at each throw and at the end, and dies without it.
int __real_seccomp_load(scmp_filter_ctx filter);
int __wrap_seccomp_load(scmp_filter_ctx filter) {
  seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(sigaltstack), 0);
  return __real_seccomp_load(filter);
}

// gateway::confine(). The gateway keeps its filter, and so opens now what a report will need.
void __real__ZN5space7gateway7confineEv();
void __wrap__ZN5space7gateway7confineEv() {
  // UBSan would start at its first report, and open the file again.
  if (_ZN7__ubsan27InitAsStandaloneIfNecessaryEv != nullptr) _ZN7__ubsan27InitAsStandaloneIfNecessaryEv();
  const std::string path = SPACE_REPORT_PATH "." + std::to_string(getpid());
  const intptr_t report = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  if (report < 0) _exit(1);
  __sanitizer_set_report_fd(reinterpret_cast<void*>(report));  // NOLINT(performance-no-int-to-ptr)
  std::array<char, 256> function{};
  __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", function.data(), function.size());
  __sanitizer_sandbox_on_notify(nullptr);
  can_find_leaks = false;
  __real__ZN5space7gateway7confineEv();
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
