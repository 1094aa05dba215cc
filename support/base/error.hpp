#pragma once

#include <cerrno>
#include <exception>
#include <string>
#include <string_view>

namespace space {

// A failed operation. Callers add context as it rises; a command, a step or a request renders it once.
class Error : public std::exception {
 public:
  // `code` is stable snake_case that programs may match on. `remedy` tells a person what to do.
  Error(std::string code, std::string cause, std::string remedy = {});

  const std::string& code() const { return code_; }
  const std::string& cause() const { return cause_; }
  const std::string& remedy() const { return remedy_; }
  const char* what() const noexcept override { return cause_.c_str(); }

  // Puts what was being done before the cause: "building template.python: <cause>".
  void add_context(std::string_view doing);

 private:
  std::string code_;
  std::string cause_;
  std::string remedy_;
};

// Throws "cannot <doing>: <the system's reason>", with the code "no_space", "no_such_file" or "system".
[[noreturn]] void throw_errno(std::string_view doing, int number = errno);

// Passes on the result of a system call, or throws if it is negative.
template <typename Result>
Result check_errno(Result result, std::string_view doing) {
  if (result < 0) throw_errno(doing);
  return result;
}

}  // namespace space
