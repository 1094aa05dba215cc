#pragma once

#include <cstdint>
#include <string>

namespace space::agent {

// The rate of the host's time-stamp counter. The first call takes about 10 ms.
uint64_t tsc_khz();
// The processor's model and features, which a saved VM has come to rely on.
std::string processor_description();

}  // namespace space::agent
