#pragma once

#include <cstddef>

namespace space::test {

// How many assertions have failed in this process so far.
size_t failed_assertions();

}  // namespace space::test
