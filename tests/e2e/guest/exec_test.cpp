#include <fcntl.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// Children that a signal to the group would miss.
constexpr const char* kTree = "(setsid sleep 1000 &); (trap '' INT TERM HUP; sleep 1000 &); ";

Arguments exec_script(const std::string& script) { return {"exec", kBox, "--", "sh", "-c", script}; }

void await_no_sleepers(const Home& home) {
  wait_until("the tree to end", [&] { return home.exec(kBox, "pidof sleep").out.empty(); });
}

// Its stdout is a pipe that holds some output, and that nobody reads.
Process start_stalled(const Home& home, const std::string& script, const Pipe& pipe) {
  Spawn spawn = home.command(exec_script(script));
  spawn.out = pipe.writer.get();
  Process process = Process::spawn(spawn);
  REQUIRE(wait_for(pipe.reader.get(), POLLIN, 3min));
  return process;
}

TEST_CASE("exec passes streams, arguments and exit codes as they are") {
  Home home;
  apply_box(home);

  const std::string input = noise(1'500'000);
  const Finished both = home.exec(kBox, "tee /dev/stderr; exit 42", input);
  CHECK((both.out == input));
  CHECK((both.err == input));
  CHECK(both.exit_code == 42);

  const std::string id = home.sandbox(kBox)["id"].as_string();
  CHECK(home.checked({"exec", id, "--", "printf", "<%s>", "", "--user", "$HOME *", "\xff\n"}) ==
        "<><--user><$HOME *><\xff\n>");
  CHECK(home.exec(kBox, "kill -SEGV $$").exit_code == 128 + SIGSEGV);

  const Finished missing = home.space({"exec", kBox, "--", "no-such-program"});
  CHECK(missing.exit_code == 127);
  CHECK(missing.err == "space: no-such-program: command not found in the sandbox\n");
  const Finished denied = home.space({"exec", kBox, "--", "/etc/passwd"});
  CHECK(denied.exit_code == 126);
  CHECK(denied.err == "space: cannot run /etc/passwd: Permission denied\n");

  // Neither a stdin that never ends, nor one that is never read, nor a child that holds the pipes keeps it waiting.
  const Pipe silent = Pipe::open();
  CHECK(home.start(exec_script("echo done"), silent.reader.get()).finish().out == "done\n");
  const Fd endless = Fd::open("/dev/zero", O_RDONLY);
  CHECK(home.start(exec_script("echo done"), endless.get()).finish().out == "done\n");
  CHECK(home.exec(kBox, "sleep 1000 & echo done").out == "done\n");
  CHECK_FALSE(home.exec(kBox, "pidof sleep").out.empty());

  CHECK_THAT(home.space({"exec", kBox}).err, contains("there is no command"));
  CHECK_THAT(home.space({"exec", kBox, "--env", "X", "--", "true"}).err, contains("NAME=VALUE"));
  Arguments oversized = exec_script("true");
  oversized.resize(oversized.size() + 11, std::string(100'000, 'x'));
  CHECK_THAT(home.space(oversized).err, contains("larger than 1MiB"));
}

TEST_CASE("exec takes the template's user, folder and environment unless it is given others") {
  Home home;
  home.apply(R"(
    templates:
      tiny:
        from: {builtin: busybox}
        files:
          /etc/group: {content: "root:x:0:\nuser:x:1000:\nstaff:x:50:other,user\n"}
        user: user
        workdir: /usr
        env: {A: template, B: template, C: template}
    sandboxes:
      box: {template: tiny, env: {B: sandbox, C: sandbox}})");
  const auto describe = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"exec", kBox});
    arguments.insert(arguments.end(), {"--", "sh", "-c", "echo $(id -u) $(id -G) $HOME $PWD $A $B $C >/dev/stdout"});
    const Finished finished = home.space(arguments);
    return finished.exit_code == 0 ? finished.out : std::to_string(finished.exit_code) + " " + finished.err;
  };

  CHECK(describe({}) == "1000 1000 50 /home/user /usr template sandbox sandbox\n");
  CHECK(describe({"--user", "root", "--workdir", "bin", "--env", "C=a=b", "--env", "A="}) ==
        "0 0 /root /usr/bin sandbox a=b\n");
  CHECK(describe({"--user", "1000:staff", "--workdir", "/tmp"}) ==
        "1000 50 /home/user /tmp template sandbox sandbox\n");
  CHECK(describe({"--user", "4242:7"}) == "4242 7 / /usr template sandbox sandbox\n");
  CHECK(describe({"--user", "ghost"}) == "126 space: the sandbox's /etc/passwd has no user 'ghost'\n");
  CHECK_THAT(describe({"--user", "4294967295"}), contains("has no user"));
  CHECK(describe({"--workdir", "/no"}) ==
        "126 space: cannot enter the working folder /no: No such file or directory\n");
}

TEST_CASE("a time-out, a signal or a closed stdout ends the whole tree, and a stalled reader blocks no other") {
  Home home;
  apply_box(home);

  const Finished late =
      home.space({"exec", kBox, "--timeout", "1s", "--", "sh", "-c", std::string(kTree) + "sleep 1000"});
  CHECK(late.exit_code == 124);
  CHECK_THAT(late.err, contains("timed out after 1"));
  await_no_sleepers(home);

  Started interrupted = home.start(exec_script(std::string(kTree) + "echo ready; sleep 1000"));
  wait_until("the command to start", [&] { return interrupted.out() == "ready\n"; });
  interrupted.process.signal(SIGINT);
  CHECK(interrupted.finish().exit_code == 128 + SIGINT);
  await_no_sleepers(home);

  const Pipe unread = Pipe::open();
  Process stalled = start_stalled(home, std::string(kTree) + "trap '' TERM; cat /dev/zero", unread);
  const std::string input = noise(1'000'000);
  CHECK((home.exec(kBox, "cat", input).out == input));
  stalled.signal(SIGTERM);
  CHECK(stalled.wait(3min) == 128 + SIGTERM);
  await_no_sleepers(home);

  Pipe closing = Pipe::open();
  Process cut_off = start_stalled(home, std::string(kTree) + "cat /dev/zero", closing);
  closing.reader.close();
  CHECK(cut_off.wait(3min) == 128 + SIGPIPE);
  await_no_sleepers(home);
}

TEST_CASE("a command loses and doubles no byte when the agent is killed amid its streams") {
  Home home;
  apply_box(home);
  const std::string input = noise(12 << 20);
  write_file(home.scratch() / "input", input);
  const Fd input_file = Fd::open(home.scratch() / "input", O_RDONLY);
  Pipe output = Pipe::open();
  Spawn spawn = home.command(exec_script("cat; exit 9"));
  spawn.in = input_file.get();
  spawn.out = output.writer.get();
  Process command = Process::spawn(spawn);
  output.writer.close();

  // The buffers on the way hold under 2 MiB, so each kill after the first meets the agent that exec has restarted.
  std::string received;
  std::array<char, 65536> buffer;
  size_t kills = 0;
  while (const size_t count = read_some(output.reader.get(), buffer)) {
    received.append(buffer.data(), count);
    if (kills == 3 || received.size() <= (1 + (3 * kills)) << 20) continue;
    home.kill_agent();
    ++kills;
  }

  CHECK(kills == 3);
  CHECK(received.size() == input.size());
  CHECK((received == input));
  CHECK(command.wait(3min) == 9);
}

TEST_CASE("an open exec does not start the stack again after a shutdown") {
  Home home;
  apply_box(home);
  Started command = home.start(exec_script("echo started; sleep 600"));
  wait_until("the command", [&] { return command.out() == "started\n"; });
  // Held still, it cannot hear of its sandbox's end, and finds only that the agent is away.
  command.process.signal(SIGSTOP);
  home.checked({"local", "down"});
  command.process.signal(SIGCONT);

  CHECK(command.finish().exit_code != 0);
  CHECK(home.json({"local", "status"})["running"] == false);
}

TEST_CASE("exec says so when its sandbox is paused, or stops under it") {
  Home home;
  const auto set_state = [&](const std::string& state) {
    home.apply("templates: {tiny: {from: {builtin: busybox}}}\nsandboxes: {box: {template: tiny, state: " + state +
               "}}");
  };
  set_state("running");
  Started running = home.start(exec_script("echo ready; sleep 1000"));
  wait_until("the command to start", [&] { return running.out() == "ready\n"; });

  set_state("stopped");
  CHECK(running.finish().exit_code != 0);
  set_state("paused");
  const Finished refused = home.exec(kBox, "true");
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains("paused"));
}

}  // namespace
}  // namespace space::test
