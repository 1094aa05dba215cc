#pragma once

#include <termios.h>

#include <optional>

#include "guest/protocol/messages.hpp"

namespace space::cli {

// Of the first of stdin, stdout and stderr that is a terminal. With none, 24 by 80.
guest::TerminalSize terminal_size();

// While it lives, every key reaches stdin as it is, Ctrl-C included. It does nothing unless stdin is a terminal.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  std::optional<termios> saved_;
};

}  // namespace space::cli
