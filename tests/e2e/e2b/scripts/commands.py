"""Commands, terminals and git."""

import e2b
from clients import IS_NEWEST, PATIENCE, Case
from e2b import PtySize


class Commands(Case):
    def test_a_command_runs_as_user_in_its_home_with_each_layer_of_variables(self):
        script = "whoami; pwd; echo $POOL_WORD $WORD $OWN"
        self.assertEqual(self.output(script, envs={"OWN": "own"}), "user\n/home/user\npool's caller's own\n")
        self.assertEqual(self.output(script, user="root"), "root\n/root\npool's caller's\n")
        self.assertEqual(self.output("pwd", cwd="../../tmp"), "/tmp\n")

    def test_a_failure_has_its_code_and_both_streams(self):
        with self.assertRaises(e2b.CommandExitException) as raised:
            self.output("echo out; echo err >&2; exit 3")
        failure = raised.exception
        self.assertEqual((failure.exit_code, failure.stdout, failure.stderr), (3, "out\n", "err\n"))

    def test_mistakes_get_the_sdks_exceptions(self):
        self.assertRaises(e2b.InvalidArgumentException, self.output, "true", cwd="/nowhere")
        self.assertRaises(e2b.AuthenticationException, self.output, "true", user="nobody-here")
        self.assertRaises(e2b.NotFoundException, self.box.commands.connect, 999999)
        self.assertFalse(self.box.commands.kill(999999))

    def test_much_output_arrives_whole_with_no_character_split(self):
        pieces = []
        self.assertEqual(self.output("yes €€ | head -n 400000", on_stdout=pieces.append), "€€\n" * 400000)
        self.assertGreater(len(pieces), 1)
        self.assertEqual(self.output(r"printf '\xe2\x82'; sleep 1; printf '\xac\xe2'"), "€\ufffd")

    def test_a_time_out_ends_the_command(self):
        self.assertRaises(e2b.TimeoutException, self.box.commands.run, "sleep 7777", timeout=2)
        self.wait_until(lambda: not any("sleep 7777" in one.args for one in self.box.commands.list()))

    def test_a_background_command_is_listed_fed_and_joined_again(self):
        first = self.box.commands.run("read word; echo got $word", background=True, stdin=True, timeout=0)
        first.disconnect()
        (listed,) = [one for one in self.box.commands.list() if one.pid == first.pid]
        self.assertEqual((listed.cmd, listed.args[-1]), ("/bin/bash", "read word; echo got $word"))
        again = self.box.commands.connect(first.pid, timeout=0)
        self.box.commands.send_stdin(first.pid, "é\n")
        self.assertEqual(again.wait().stdout, "got é\n")

    def test_stdin_is_closed_unless_asked_for(self):
        self.assertEqual(self.output("cat; echo end"), "end\n")
        if IS_NEWEST:
            counting = self.box.commands.run("wc -c", background=True, stdin=True, timeout=0)
            counting.send_stdin("abc")
            counting.close_stdin()
            self.assertEqual(counting.wait().stdout, "3\n")

    def test_a_killed_command_tells_of_its_signal(self):
        sleeping = self.box.commands.run("sleep 9999", background=True, timeout=0)
        self.assertTrue(sleeping.kill())
        with self.assertRaises(e2b.CommandExitException) as raised:
            sleeping.wait()
        self.assertEqual((raised.exception.exit_code, raised.exception.error), (-1, "signal: killed"))

    def test_a_terminal_is_resized_and_typed_into(self):
        shown = []
        early, late = ({"on_data": shown.append}, {}) if self.is_async else ({}, {"on_pty": shown.append})
        terminal = self.box.pty.create(PtySize(rows=24, cols=80), envs={"OWN": "own"}, timeout=PATIENCE, **early)
        self.box.pty.resize(terminal.pid, PtySize(rows=31, cols=101))
        self.box.pty.send_stdin(terminal.pid, b"echo $OWN $(stty size); exit\n")
        self.assertEqual(terminal.wait(**late).exit_code, 0)
        self.assertIn(b"own 31 101", b"".join(shown))

    def test_git_commits_clones_and_pushes(self):
        git = self.box.git
        git.configure_user("Ann", "ann@example.com")
        git.init("/tmp/origin", bare=True, initial_branch="main")
        git.init("/tmp/work", initial_branch="main")
        self.box.files.write("/tmp/work/a", "text")
        self.assertEqual(git.status("/tmp/work").untracked_count, 1)
        git.add("/tmp/work")
        git.commit("/tmp/work", "First")
        git.remote_add("/tmp/work", "origin", "/tmp/origin")
        self.assertRaises(e2b.GitUpstreamException, git.pull, "/tmp/work")
        git.push("/tmp/work", remote="origin", branch="main")
        git.clone("/tmp/origin", "/tmp/copy")
        self.assertEqual(
            (git.branches("/tmp/copy").current_branch, self.box.files.read("/tmp/copy/a")), ("main", "text")
        )
