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

# Gives a target `void FUNCTION(PARAMETER& each)`, which calls a function for each NAME.cpp in a folder, so that a new
# command or set of routes is one new file. CALLED is such as add_%_routes, where % stands for NAME.
function(space_call_each target folder)
  cmake_parse_arguments(PARSE_ARGV 2 each "" "NAMESPACE;FUNCTION;CALLED;PARAMETER" "")
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    string(REPLACE "%" ${name} called ${each_CALLED})
    string(APPEND declarations "void ${called}(${each_PARAMETER}& each);\n")
    string(APPEND calls "  ${called}(each);\n")
  endforeach()
  file(CONFIGURE OUTPUT ${each_FUNCTION}.cpp CONTENT [[
namespace @each_NAMESPACE@ {
class @each_PARAMETER@;
@declarations@
void @each_FUNCTION@(@each_PARAMETER@& each) {
@calls@}
}
]] @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${each_FUNCTION}.cpp)
endfunction()

# Gives a target `std::span<const EmbeddedFile> FUNCTION()`: the text files that match a pattern, sorted by name.
function(space_embed target namespace function pattern)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  list(LENGTH files count)
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND entries "EmbeddedFile{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${function}.cpp CONTENT [[
#include <array>
#include "support/base/embedded.hpp"
namespace @namespace@ {
std::span<const EmbeddedFile> @function@() {
  static constexpr std::array<EmbeddedFile, @count@> kFiles{@entries@};
  return kFiles;
}
}
]] @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()
