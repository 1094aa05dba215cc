#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name
class App;
}

namespace space::cli {

// What one run of the program was asked to do.
struct Invocation;

// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one file.
//
// Each file cli/commands/NAME.cpp defines `void add_NAME(Command& root)`, and the build lists them. The variables that
// a command binds must live as long as its action, so it keeps them in a shared_ptr that the action captures.
class Command {
 public:
  Command(CLI::App& app, Invocation& invocation) : app_(&app), invocation_(&invocation) {}

  // Every command takes -C DIR. One with no summary is left out of the help.
  Command subcommand(const std::string& name, const std::string& summary);

  Command& flag(const std::string& names, bool& value, const std::string& help);
  // A name without dashes is positional, and optional.
  Command& option(const std::string& names, std::string& value, const std::string& help);
  Command& option(const std::string& names, std::optional<std::string>& value, const std::string& help);
  Command& option(const std::string& names, std::vector<std::string>& values, const std::string& help);
  Command& option(const std::string& names, int& value, int least, int most, const std::string& help);
  // An option that may come with no value, which gives an empty one.
  Command& flag_or_option(const std::string& names, std::vector<std::string>& values, const std::string& help);
  Command& choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
                  const std::string& help);
  Command& required(const std::string& name, std::string& value, const std::string& help);
  // What follows "--", untouched.
  Command& trailing(const std::string& name, std::vector<std::string>& values, const std::string& help);

  // Returns the exit code. An Error that it throws is printed, and gives 1.
  void action(std::function<int()> run);

 private:
  CLI::App* app_;
  Invocation* invocation_;
};

// Parses the arguments, moves to the folder of -C, and returns the chosen action's exit code.
// Throws "usage", and whatever the action throws.
int run_command_line(std::vector<std::string> arguments, const std::function<void(Command& root)>& add_commands);

// Calls every add_NAME. The build writes it.
void add_all_commands(Command& root);

}  // namespace space::cli
