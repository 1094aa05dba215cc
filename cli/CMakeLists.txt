space_room(cli USES planner_report agent_api CLI11::CLI11 PkgConfig::pq)
set_source_files_properties(command.cpp commands/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS SPACE_VERSION="${PROJECT_VERSION}")
# It is slow to compile, but must stay optimised: the linker takes its copies of std::string's functions for all.
set_source_files_properties(command.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Each commands/NAME.cpp defines add_NAME, so a new command is one new file.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.cpp)
foreach(file IN LISTS command_files)
  get_filename_component(name ${file} NAME_WE)
  string(APPEND declarations "void add_${name}(Command& root);\n")
  string(APPEND calls "  add_${name}(root);\n")
endforeach()
file(CONFIGURE OUTPUT all_commands.cpp CONTENT [[
namespace space::cli {
class Command;
@declarations@
void add_all_commands(Command& root) {
@calls@}
}
]] @ONLY)

add_executable(space main.cpp ${CMAKE_CURRENT_BINARY_DIR}/all_commands.cpp)
target_link_libraries(space PRIVATE cli)
target_precompile_headers(space REUSE_FROM common_headers)
if(TARGET guest_files)
  add_dependencies(space guest_files)
endif()
install(TARGETS space RUNTIME DESTINATION bin)
