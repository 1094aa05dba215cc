# Only a sanitized build uses these. The default one knows them for clang-tidy's sake.
add_library(sanitizer_options OBJECT EXCLUDE_FROM_ALL options.cpp timed_lock.cpp)
add_library(sanitizer_hooks OBJECT EXCLUDE_FROM_ALL hooks.cpp planted_faults.cpp)
target_link_options(sanitizer_hooks INTERFACE -Wl,--wrap=_Exit,--wrap=seccomp_load,--wrap=_ZN5space7gateway7confineEv)
set_property(SOURCE options.cpp hooks.cpp PROPERTY COMPILE_DEFINITIONS
             SPACE_REPORT_PATH="${PROJECT_BINARY_DIR}/reports/report"
             SPACE_RACE_SUPPRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/races.supp")

add_executable(e2e_sanitize EXCLUDE_FROM_ALL reports_test.cpp)
set_target_properties(e2e_sanitize PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set_source_files_properties(reports_test.cpp PROPERTIES COMPILE_DEFINITIONS SPACE_SANITIZER="${SPACE_SANITIZER}")
target_link_libraries(e2e_sanitize PRIVATE test_network Catch2::Catch2WithMain)
target_precompile_headers(e2e_sanitize REUSE_FROM test_headers)
add_dependencies(e2e_sanitize space)
if(SPACE_SANITIZER)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/reports)
  set_target_properties(e2e_sanitize PROPERTIES EXCLUDE_FROM_ALL OFF)
  catch_discover_tests(e2e_sanitize TEST_PREFIX "e2e/sanitize: "
                       PROPERTIES TIMEOUT 1200 SKIP_REGULAR_EXPRESSION "SKIPPED: ")
endif()
