#pragma once

#include <optional>
#include <string>

#include "cli/stack/home.hpp"
#include "cli/stack/listen.hpp"
#include "support/base/codec.hpp"
#include "support/base/process.hpp"

// A home's own `space server`. It runs detached, as the user, and starts no other part of the stack.
namespace space::cli {

// The line of JSON that `space server` prints once it listens.
//
// A home's servers have its server.jsonl for stdout, locked, so the lock says whether one lives or is starting. The
// last line stays after `space local down`, so that the next server can take the same port.
struct ServerRecord {
  int format_version = 1;
  std::string url;
  ProcessIdentity process;
  std::string setup;    // a digest of the program and of the settings that it was started with
  std::string e2b_url;  // in plain HTTP, or empty
  SPACE_FIELDS(format_version, url, process, setup, e2b_url)
};

// Tells a server its `setup`, which a list of processes must not show: it would confirm a guess at a password.
constexpr const char* kSetupVariable = "SPACE_SERVER_SETUP";

// SPACE_LISTEN.
std::optional<ListenAddress> listen_setting();
std::optional<ServerRecord> last_server(const Home& home);
// The same, if its process still runs.
std::optional<ServerRecord> running_server(const Home& home);

// These two take the home's lock, and a failure is only a warning. The first also replaces a server that is another
// program's, or has other settings.
void start_server(const Home& home, const std::string& database_url);
// For a command that only looks: it starts one only in place of one that has ended, and only if that migrates nothing.
void resume_server(const Home& home, const std::string& database_url);
// The caller holds the home's lock. False if none ran.
bool stop_server(const Home& home);
// Earlier releases left a process to collect audit entries, which a server does now.
void stop_collector(const Home& home);

}  // namespace space::cli
