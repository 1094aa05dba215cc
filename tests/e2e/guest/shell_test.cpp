#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <csignal>

#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// A person's terminal.
class Terminal {
 public:
  Terminal() : master_(Fd::open("/dev/ptmx", O_RDWR | O_NOCTTY)) {
    check_errno(unlockpt(master_.get()), "unlock a terminal");
    slave_ = Fd::open(ptsname(master_.get()), O_RDWR | O_NOCTTY);
  }

  Process run(Spawn spawn) const {
    spawn.in = spawn.out = spawn.err = slave_.get();
    spawn.own_session = true;
    spawn.before_exec = [fd = slave_.get()] { return ioctl(fd, TIOCSCTTY, 0) == 0 || ioctl(0, TIOCSCTTY, 0) == 0; };
    return Process::spawn(spawn);
  }

  void type(std::string_view keys) const { write_all(master_.get(), keys); }

  void resize(uint16_t rows, uint16_t columns) const {
    const winsize window{.ws_row = rows, .ws_col = columns};
    check_errno(ioctl(master_.get(), TIOCSWINSZ, &window), "resize a terminal");
  }

  void expect(const std::string& text) {
    while (screen_.find(text) == std::string::npos) {
      CAPTURE(text, screen_);
      REQUIRE(wait_for(master_.get(), POLLIN, 2min));
      std::array<char, 4096> buffer;
      screen_.append(buffer.data(), read_some(master_.get(), buffer));
    }
    screen_.erase(0, screen_.find(text) + text.size());
  }

  bool echoes_lines() const {
    termios settings{};
    check_errno(tcgetattr(slave_.get(), &settings), "read a terminal's settings");
    return (settings.c_lflag & (ECHO | ICANON)) == (ECHO | ICANON);
  }

 private:
  Fd master_;
  Fd slave_;
  std::string screen_;
};

TEST_CASE("a command's exit code is its own, however its last calls race with the end of the program") {
  Home home;
  apply_box(home);
  for (int run = 0; run < 40; ++run) REQUIRE(home.exec(kBox, "exit 3").exit_code == 3);
}

TEST_CASE("shell has a real terminal, follows its size, passes Ctrl-C on and restores it") {
  Home home;
  apply_box(home);
  Terminal terminal;
  terminal.resize(30, 100);

  Process shell = terminal.run(home.command({"shell", kBox}));
  terminal.expect("# ");
  CHECK_FALSE(terminal.echoes_lines());
  terminal.type("tty; stty size\r");
  terminal.expect("/dev/pts/");
  terminal.expect("30 100");
  terminal.resize(40, 120);
  terminal.type("until [ \"$(stty size)\" != '30 100' ]; do :; done; stty size\r");
  terminal.expect("40 120");
  terminal.type("sh -c 'echo sleeping $((1+1)); exec sleep 1000'\r");
  terminal.expect("sleeping 2");
  terminal.type("\x03");
  terminal.expect("# ");
  terminal.type("exit 5\r");
  CHECK(shell.wait(2min) == 5);
  CHECK(terminal.echoes_lines());

  Process ended = terminal.run(home.command({"shell", kBox}));
  terminal.expect("# ");
  ended.signal(SIGTERM);
  CHECK(ended.wait(2min) == 128 + SIGTERM);
  CHECK(terminal.echoes_lines());

  CHECK(home.checked({"shell", kBox}, "echo from a pipe\n") == "from a pipe\n");
  CHECK_THAT(home.checked({"exec", kBox, "--tty", "--", "sh", "-c", "test -t 0 && wc -c"}, "no line end"),
             contains("11\r\n"));
  home.exec(kBox, "printf '#!/bin/sh\\necho this is bash' >/bin/bash; chmod +x /bin/bash");
  CHECK(home.checked({"shell", kBox}) == "this is bash\n");
}

}  // namespace
}  // namespace space::test
