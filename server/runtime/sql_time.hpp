#pragma once

#include <string>
#include <string_view>

namespace space::server {

// SQL that gives a timestamptz in RFC 3339.
inline std::string sql_time(std::string_view column) {
  return "to_char(" + std::string(column) + R"( AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'))";
}

}  // namespace space::server
