cmake_minimum_required(VERSION 3.25)
project(space VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)
include(cmake/rooms.cmake)

# Each room is a static library of its folder's sources, listed after the rooms that it uses.
space_room(support/base USES fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json Threads::Threads)
space_room(support/crypto USES support_base OpenSSL::Crypto)
space_room(support/policy USES support_base)
space_room(support/http USES support_crypto cpprestsdk::cpprest Boost::headers OpenSSL::SSL)

space_room(guest/protocol USES support_base)

space_room(agent/wire USES support_http support_policy guest_protocol)
space_room(agent/storage USES support_crypto btrfsutil)
space_room(agent/gateway USES support_policy OpenSSL::SSL Boost::headers PkgConfig::cares PkgConfig::seccomp)
space_room(agent/network USES agent_gateway agent_wire support_crypto PkgConfig::nftables PkgConfig::mnl)
space_room(agent/vm USES agent_wire support_crypto)
space_room(agent/template USES agent_vm agent_storage PkgConfig::archive)
space_room(agent/node USES agent_wire)
space_room(agent/sandbox USES agent_node agent_template agent_network)
space_room(agent/pool USES agent_sandbox)
space_room(agent/api USES agent_pool)
set_source_files_properties(agent/api/routes.cpp PROPERTIES COMPILE_DEFINITIONS SPACE_VERSION="${PROJECT_VERSION}")

space_room(providers USES agent_wire)

space_room(planner/manifest USES providers yaml-cpp)
space_room(planner/state USES providers PkgConfig::pqxx PkgConfig::pq)
space_room(planner/diff USES planner_manifest planner_state)
space_room(planner/graph USES planner_diff Boost::headers)
space_room(planner/apply USES planner_graph)
space_room(planner/fleet USES planner_diff)
space_room(planner/history USES planner_diff)
space_room(planner/report USES planner_apply planner_fleet planner_history)

add_subdirectory(guest)
add_subdirectory(modules)
add_subdirectory(cli)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
