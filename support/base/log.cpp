#include "support/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "support/base/log_json.hpp"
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
bool in_json = false;
thread_local std::string_view request_id;

// Further lines are indented, so that none can pass for an entry of its own.
std::string indented(std::string_view text) {
  std::string entry;
  for (const char letter : text) {
    entry += letter;
    if (letter == '\n') entry += "    ";
  }
  return entry;
}

}  // namespace

void filter_entries(std::string (*filter)(std::string_view entry)) { entry_filter = filter; }

void use_json() {
  in_json = true;
  logger().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)", spdlog::pattern_time_type::utc);
}

void write(Level level, std::string_view message) { write(level, message, Json()); }

void write(Level level, std::string_view message, Json fields) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  std::string entry = in_json ? printable(message) : indented(printable(message));
  if (entry_filter != nullptr) entry = entry_filter(entry);
  if (in_json) {
    fields.set("message", std::move(entry));
    if (!request_id.empty()) fields.set("request_id", request_id);
    // The pattern has opened the object.
    entry = fields.dump().substr(1);
  }
  logger().log(kLevels.at(static_cast<size_t>(level)), spdlog::string_view_t(entry));
}

InRequest::InRequest(std::string_view id) { request_id = id; }

InRequest::~InRequest() { request_id = {}; }

}  // namespace space::log
