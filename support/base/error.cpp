#include "support/base/error.hpp"

#include <fmt/core.h>

#include <system_error>
#include <utility>

namespace space {

Error::Error(std::string code, std::string cause, std::string remedy)
    : code_(std::move(code)), cause_(std::move(cause)), remedy_(std::move(remedy)) {}

void Error::add_context(std::string_view doing) { cause_ = fmt::format("{}: {}", doing, cause_); }

void throw_errno(std::string_view doing, int number) {
  const char* code = "system";
  if (number == ENOSPC || number == EDQUOT) code = "no_space";
  if (number == ENOENT) code = "no_such_file";
  throw Error(code, fmt::format("cannot {}: {}", doing, std::generic_category().message(number)));
}

}  // namespace space
