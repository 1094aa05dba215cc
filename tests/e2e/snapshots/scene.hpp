#pragma once

#include <string>
#include <vector>

#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

constexpr const char* kDev = "sandbox.dev";
constexpr const char* kTiny = "templates: {tiny: {from: {builtin: busybox}, memory: 128MiB, disk: 256MiB}}\n";

// A fleet with sandbox.dev, which has these further keys.
std::string dev_with(const std::string& keys);

// The trimmed output of a script, which must succeed.
std::string run_in(const Home& home, const std::string& sandbox, const std::string& script);
// Starts a process that counts in memory. A boot loses both it and its count.
void start_counter(const Home& home, const std::string& sandbox);
// -1 if there is none.
int64_t count_in(const Home& home, const std::string& sandbox);
void check_counts_on(const Home& home, const std::string& sandbox);

// `space snapshot create`
Json take(const Home& home, const std::string& sandbox, const Arguments& flags = {});
std::string id_of(const Json& thing);
// The ids that `space snapshot ls` gives, of those that have this value under this key.
std::vector<std::string> listed(const Home& home, const std::string& key = "", const Json& value = {});

fs::path disk_of(const Home& home, const std::string& sandbox);
fs::path folder_of(const Home& home, const std::string& snapshot_id);
void kill_vm(const Home& home, const std::string& sandbox);
void check_no_drift(const Home& home);

}  // namespace space::test
