#include "support/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "support/base/text.hpp"

namespace space::log {
namespace {

spdlog::logger& logger() {
  // Never destroyed, because threads may still log while the process exits.
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("space", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return *instance;
}

std::string (*entry_filter)(std::string_view) = nullptr;

}  // namespace

void filter_entries(std::string (*filter)(std::string_view entry)) { entry_filter = filter; }

void write(Level level, std::string_view message) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  // Further lines are indented, so that none can pass for an entry of its own.
  std::string entry;
  for (const char letter : printable(message)) {
    entry += letter;
    if (letter == '\n') entry += "    ";
  }
  if (entry_filter != nullptr) entry = entry_filter(entry);
  logger().log(kLevels.at(static_cast<size_t>(level)), spdlog::string_view_t(entry));
}

}  // namespace space::log
