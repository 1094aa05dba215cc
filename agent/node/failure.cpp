#include "agent/node/failure.hpp"

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::agent {

std::optional<wire::Failure> failure_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return wire::Failure{error.code(), printable(trim(error.cause())), printable(error.remedy())};
  } catch (const std::exception& error) {
    return wire::Failure{.code = "internal", .cause = printable(error.what())};
  }
}

}  // namespace space::agent
