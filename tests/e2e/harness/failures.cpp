#include "tests/e2e/harness/failures.hpp"

// Catch2 2 shows its listeners only on request, so this file is built without the precompiled header.
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

size_t failures = 0;

#if __has_include(<catch2/catch_all.hpp>)
struct FailureCounter : Catch::EventListenerBase {
  using EventListenerBase::EventListenerBase;
  void assertionEnded(const Catch::AssertionStats& stats) override { failures += stats.assertionResult.isOk() ? 0 : 1; }
};
#else
struct FailureCounter : Catch::TestEventListenerBase {
  using TestEventListenerBase::TestEventListenerBase;
  bool assertionEnded(const Catch::AssertionStats& stats) override {
    failures += stats.assertionResult.isOk() ? 0 : 1;
    return true;
  }
};
#endif

}  // namespace

CATCH_REGISTER_LISTENER(FailureCounter)

size_t failed_assertions() { return failures; }

}  // namespace space::test
