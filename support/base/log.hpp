#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

// The services' log, on stderr. Any thread may call it. Messages are made printable, so a guest's text is safe in one.
namespace space::log {

enum class Level { kInfo, kWarning, kError };

void write(Level level, std::string_view message);
// From now on each message goes through `filter` last. Call it before any thread starts.
void filter_entries(std::string (*filter)(std::string_view entry));

template <typename... Arguments>
void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::kInfo, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::kWarning, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::kError, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace space::log
