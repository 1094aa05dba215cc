# The sources that read hostile bytes, built for libFuzzer with AddressSanitizer and UndefinedBehaviorSanitizer.
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include(${root}/cmake/libraries.cmake)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)
include_directories(${root})

file(GLOB sources CONFIGURE_DEPENDS
     ${root}/agent/inspection/*.cpp ${root}/agent/journal/*.cpp ${root}/support/policy/*.cpp
     ${root}/server/e2b/wire/*.cpp)
foreach(name IN ITEMS
        agent/firecracker/api agent/gateway/buffer agent/gateway/dns agent/gateway/http2_peer
        agent/gateway/http2_session agent/gateway/stand_ins agent/gateway/tls_hello agent/vm/qmp agent/wire/exec
        agent/wire/journal cli/runner/defuser
        guest/protocol/encoding guest/protocol/files guest/protocol/frames guest/protocol/tree_unpack
        planner/audit/times server/api/streams/event_text server/api/streams/guest_json
        server/api/streams/proxy_headers server/e2b/guest_json server/e2b/usage server/runtime/paths
        support/base/codec support/base/deadline support/base/diagnostic support/base/error support/base/fd
        support/base/files support/base/json support/base/json_parse support/base/log support/base/source
        support/base/text support/base/units support/base/unix_socket support/crypto/compare support/crypto/hash
        support/http/call support/http/message)
  list(APPEND sources ${root}/${name}.cpp)
endforeach()

add_library(parsers STATIC ${sources})
target_link_libraries(parsers PUBLIC
                      fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json Boost::headers OpenSSL::SSL ZLIB::ZLIB
                      PkgConfig::brotlidec PkgConfig::cares PkgConfig::nghttp2 PkgConfig::zstd)
target_precompile_headers(parsers PRIVATE
                          <algorithm> <array> <chrono> <filesystem> <functional> <map> <memory> <optional> <span>
                          <stop_token> <string> <variant> <vector> <fmt/core.h>)
# It uses a template of fmt's that g++ and clang name differently, so the system's library cannot provide it.
set_source_files_properties(${root}/agent/inspection/http_message.cpp PROPERTIES
                            COMPILE_DEFINITIONS FMT_HEADER_ONLY SKIP_PRECOMPILE_HEADERS ON)
add_library(entry OBJECT entry.cpp)
