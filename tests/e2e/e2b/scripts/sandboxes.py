"""A sandbox's life. The pool `base` has POOL_WORD set, may reach good.test and other.test, and has a max of 6."""

import json
import os
import subprocess
import unittest
import uuid
from datetime import timedelta

import e2b
from clients import IS_NEWEST, PATIENCE, Case
from e2b import ALL_TRAFFIC, SandboxQuery, SandboxState


def native_state(box):
    listed = subprocess.run([os.environ["SPACE"], "ls", "--format", "json"], check=True, capture_output=True).stdout
    return next(one["state"] for one in json.loads(listed) if one["id"] == box.sandbox_id)


class Sandboxes(Case):
    def listed(self, **query):
        pages, found = self.Sandbox.list(query=SandboxQuery(**query), limit=1), []
        while pages.has_next:
            found += [one.sandbox_id for one in pages.next_items()]
        return found

    def test_a_sandbox_is_described_and_can_be_killed(self):
        box = self.create(timeout=1000, metadata={"a": "b"})
        info = box.get_info()
        self.assertEqual((info.template_id, info.state, info.metadata), ("base", SandboxState.RUNNING, {"a": "b"}))
        self.assertEqual((info.cpu_count, info.memory_mb), (1, 256))
        self.assertAlmostEqual(info.end_at - info.started_at, timedelta(seconds=1000), delta=timedelta(seconds=1))
        self.assertTrue(box.is_running())

        self.assertTrue(self.Sandbox.kill(box.sandbox_id))
        self.assertFalse(self.Sandbox.kill(box.sandbox_id))
        self.assertFalse(box.is_running())
        for call in (box.get_info, box.connect, box.pause, lambda: box.set_timeout(5)):
            self.assertRaises(e2b.SandboxNotFoundException, call)
        self.assertRaises(e2b.TimeoutException, box.files.read, "/etc/passwd")
        self.assertRaises(e2b.TimeoutException, box.commands.run, "true")

    def test_a_list_is_filtered_and_comes_in_pages_newest_first(self):
        labels = {"a b&c=%20": f"é+/?{uuid.uuid4()}"}
        first, second = self.create(metadata=labels), self.create(metadata={**labels, "more": "1"})
        first.pause()
        self.assertEqual(self.listed(metadata=labels), [second.sandbox_id, first.sandbox_id])
        self.assertEqual(self.listed(metadata={**labels, "more": "1"}), [second.sandbox_id])
        self.assertEqual(self.listed(metadata=labels, state=[SandboxState.PAUSED]), [first.sandbox_id])
        self.assertEqual(self.listed(metadata=labels, state=[SandboxState.RUNNING]), [second.sandbox_id])

    def test_connect_reaches_the_same_sandbox_and_only_lengthens_its_life(self):
        end = self.box.get_info().end_at
        again = self.Sandbox.connect(self.box.sandbox_id, timeout=10, request_timeout=PATIENCE)
        self.assertEqual(self.output("echo $WORD $POOL_WORD", again), "caller's pool's\n")
        self.assertEqual(again.get_info().end_at, end)
        self.Sandbox.connect(self.box.sandbox_id, timeout=7200)
        self.assertGreater(again.get_info().end_at, end)

    def test_a_time_out_kills(self):
        box = self.create()
        box.set_timeout(1)
        self.wait_until(lambda: not box.is_running())
        self.assertRaises(e2b.SandboxNotFoundException, box.connect)

    def test_a_time_out_pauses_if_asked_and_only_auto_resume_lets_a_call_wake_it(self):
        for auto_resume in (False, True):
            box = self.create(timeout=1, lifecycle={"on_timeout": "pause", "auto_resume": auto_resume})
            self.wait_until(lambda box=box: box.get_info().state == SandboxState.PAUSED)
            self.assertEqual(box.is_running(), auto_resume)
            box.connect()
            self.assertEqual(self.output("echo awake", box), "awake\n")

    def test_a_pause_becomes_a_suspension_and_keeps_processes(self):
        box = self.create()
        pid = box.commands.run("cat >/tmp/heard", background=True, stdin=True, timeout=0).pid
        box.pause()
        box.pause()
        self.assertFalse(box.is_running())
        self.wait_until(lambda: native_state(box) == "suspended")
        self.assertEqual(box.get_info().state, SandboxState.PAUSED)
        self.assertRaises(e2b.TimeoutException, box.commands.run, "true")

        box.connect()
        self.assertEqual(box.get_info().state, SandboxState.RUNNING)
        box.commands.send_stdin(pid, "still here")
        self.wait_until(lambda: box.files.exists("/tmp/heard") and box.files.read("/tmp/heard") == "still here")

    def test_metrics_tell_of_memory_and_disk(self):
        self.box.get_metrics()
        self.output("head -c 30000000 /dev/zero >big; sync")
        before, after = self.box.get_metrics()
        self.assertGreaterEqual(after.disk_used - before.disk_used, 30_000_000)
        self.assertTrue(0 < after.mem_used < after.mem_total <= 256 << 20)
        self.assertEqual(self.box.get_metrics(end=before.timestamp - timedelta(seconds=5)), [])

    def test_a_snapshot_is_a_template_that_outlasts_its_sandbox(self):
        source, name = self.create(), f"saved-{uuid.uuid4()}"
        source.files.write("note", "before")
        pid = source.commands.run("sleep 9999", background=True, timeout=0).pid
        snapshot = source.create_snapshot(name=name)
        source.files.write("note", "after")
        self.assertEqual([one.snapshot_id for one in source.list_snapshots().next_items()], [snapshot.snapshot_id])
        source.kill()

        for template in (snapshot.snapshot_id, name):
            copy = self.create(template)
            self.assertEqual((copy.files.read("note"), [one.pid for one in copy.commands.list()]), ("before", [pid]))
        self.assertTrue(self.Sandbox.delete_snapshot(snapshot.snapshot_id))
        self.assertFalse(self.Sandbox.delete_snapshot(snapshot.snapshot_id))

    @unittest.skipUnless(IS_NEWEST, "this version has no fork")
    def test_a_fork_is_a_copy(self):
        self.box.files.write("forked", "yes")
        (copy,) = self.box.fork(request_timeout=PATIENCE)
        self.addCleanup(copy.kill)
        self.assertEqual(self.output("cat forked; echo $WORD", copy), "yescaller's\n")
        self.assertEqual(self.box.list_snapshots().next_items(), [])

    def reached(self, *template, **options):
        script = "for site in good.test other.test node.test; do wget -qO/dev/null http://$site/ && echo $site; done; :"
        box = self.create(*template, **options)
        sites = self.output(script, box).split()
        box.kill()
        return sites

    def test_network_options_narrow_the_pools_policy_and_never_widen_it(self):
        self.assertEqual(self.reached(), ["good.test", "other.test"])
        self.assertEqual(self.reached(network={"allow_out": [ALL_TRAFFIC]}), ["good.test", "other.test"])
        self.assertEqual(self.reached(allow_internet_access=False), [])
        self.assertEqual(self.reached(network={"deny_out": ["good.test"]}), ["other.test"])
        self.assertEqual(self.reached(network={"deny_out": [ALL_TRAFFIC], "allow_out": ["good.test"]}), ["good.test"])
        with self.assertRaisesRegex(e2b.SandboxException, "403.*node.test"):
            self.create(network={"deny_out": [ALL_TRAFFIC], "allow_out": ["node.test"]})
        with self.assertRaisesRegex(e2b.SandboxException, "egress goes by name"):
            self.create(network={"deny_out": ["11.0.0.2"]})

    def test_a_snapshot_is_no_way_back_to_the_pools_policy(self):
        only_good = {"deny_out": [ALL_TRAFFIC], "allow_out": ["good.test"]}
        snapshot = self.create(network=only_good).create_snapshot().snapshot_id
        self.addCleanup(self.Sandbox.delete_snapshot, snapshot)
        self.assertEqual(self.reached(snapshot, network={"allow_out": [ALL_TRAFFIC]}), ["good.test"])
        with self.assertRaisesRegex(e2b.SandboxException, "403.*other.test"):
            self.create(snapshot, network={**only_good, "allow_out": ["other.test"]})

    def test_a_full_pool_is_a_rate_limit(self):
        with self.assertRaisesRegex(e2b.RateLimitException, "max of 6"):
            for _ in range(6):
                self.create()
