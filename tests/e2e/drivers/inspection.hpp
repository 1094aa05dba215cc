#pragma once

#include <sys/types.h>

#include <cstdint>

#include "tests/e2e/drivers/test_node.hpp"

// What the host's kernel says of a running VMM, whichever driver started it.
namespace space::test {

// Its user, capabilities, seccomp mode, namespaces and limits, and that a secret on the host is out of its view.
void check_confined(const TestVm& vm);
// The two have different users, neither sees the other's disk, and neither can write a file that both have.
void check_apart(const TestVm& one, const TestVm& other);
bool share_memory(const TestVm& one, const TestVm& other);

// The memory that is this VMM's alone.
int64_t private_mib(const TestVm& vm);
// The blocks of all the files below a folder.
int64_t stored_kib(const fs::path& folder);

}  // namespace space::test
