#include "tests/kit/memory.hpp"

#include <fmt/core.h>

#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): every sanitizer's runtime has it
extern "C" [[gnu::weak]] void __sanitizer_set_report_fd(void* fd);

namespace space::test {

MemoryWatch::MemoryWatch(pid_t pid, std::string_view field) : pid_(pid), field_(field), before_(read()) {}

void MemoryWatch::check_growth_below(Bytes limit) const {
  if (__sanitizer_set_report_fd != nullptr) {
    WARN("UNCHECKED: a bound on memory means nothing under a sanitizer");
    return;
  }
  const Bytes now = read();
  INFO(fmt::format("{} of process {} has gone from {} to {}", field_, pid_, before_.rounded(), now.rounded()));
  CHECK(now.count() < before_.count() + limit.count());
}

Bytes MemoryWatch::read() const {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid_));
  return Bytes(std::stoull(status.substr(status.find(field_ + ':') + field_.size() + 1)) << 10U);
}

}  // namespace space::test
