# One precompiled header serves every room. It holds the standard library and fmt, and nothing of ours.
set(SPACE_COMMON_HEADERS
    <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <memory>
    <mutex> <optional> <set> <span> <stop_token> <string> <thread> <unordered_map> <utility> <variant> <vector>
    <fmt/core.h>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(common_headers PUBLIC fmt::fmt Threads::Threads)
target_precompile_headers(common_headers PRIVATE ${SPACE_COMMON_HEADERS})

# space_room(agent/vm USES ...) makes the library agent_vm from the sources under agent/vm.
function(space_room folder)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" USES)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${room_USES})
  target_precompile_headers(${name} REUSE_FROM common_headers)
endfunction()
