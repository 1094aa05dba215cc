#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace space::aws {

using Time = std::chrono::system_clock::time_point;

// "20130524T000000Z"
std::string compact_time(Time time);
// Reads "2013-05-24T00:00:00.000Z", also with an offset, or "Fri, 24 May 2013 00:00:00 GMT".
std::optional<Time> parse_time(const std::string& text);

}  // namespace space::aws
