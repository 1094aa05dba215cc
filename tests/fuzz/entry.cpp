#include "tests/fuzz/fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's own name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  space::fuzz::check({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
