"""Files, watches and signed URLs."""

import os

import e2b
import httpx
from clients import PATIENCE, Case
from e2b import FilesystemEventType, FileType


class Files(Case):
    def test_what_is_written_is_read_back(self):
        files, content = self.box.files, os.urandom(3 << 20)
        for gzip in (False, True):
            written = files.write('new/é "x".bin', content, gzip=gzip)
            self.assertEqual((written.name, written.path), ('é "x".bin', '/home/user/new/é "x".bin'))
            self.assertEqual(files.read(written.path, format="bytes", gzip=gzip), content)
        files.write_files([{"path": "~/one", "data": ""}, {"path": "/tmp/two", "data": "2"}])
        self.assertEqual((files.read("one"), files.read("/tmp/two")), ("", "2"))

    def test_entries_are_described_listed_moved_and_removed(self):
        files = self.box.files
        self.assertEqual((files.make_dir("tree/a"), files.make_dir("tree/a")), (True, False))
        files.write("tree/a/file", "1234")
        self.output("ln -s a tree/link; ln -s nowhere tree/lost")
        info = files.get_info("tree/a/file")
        self.assertEqual((info.size, info.mode, info.permissions, info.owner), (4, 0o644, "-rw-r--r--", "user"))
        self.assertEqual(files.get_info("tree/link").symlink_target, "/home/user/tree/a")
        self.assertEqual(
            [(one.name, one.type) for one in files.list("tree", depth=2)],
            [("a", FileType.DIR), ("file", FileType.FILE), ("link", FileType.DIR), ("lost", FileType.FILE)],
        )
        self.assertEqual(len(files.list("tree")), 3)
        self.assertEqual(files.rename("tree/a/file", "tree/b/moved").path, "/home/user/tree/b/moved")
        self.assertEqual((files.exists("tree/a/file"), files.exists("tree/b/moved")), (False, True))
        files.remove("tree")
        self.assertFalse(files.exists("tree"))

    def test_mistakes_get_the_sdks_exceptions(self):
        files = self.box.files
        for call in (files.read, files.get_info, files.list, lambda path: files.rename(path, "other")):
            self.assertRaises(e2b.FileNotFoundException, call, "missing")
        self.assertRaises(e2b.InvalidArgumentException, files.read, "/tmp")
        self.assertRaises(e2b.InvalidArgumentException, files.make_dir, "/etc/passwd")
        self.assertRaises(e2b.AuthenticationException, files.read, "/etc/passwd", user="nobody-here")

    def test_a_call_has_roots_rights_and_its_user_owns_what_it_makes(self):
        self.box.files.write("/app/src/main", "")
        self.assertEqual(self.output("stat -c %U /app /app/src/main"), "user\nuser\n")
        self.assertEqual(self.box.files.write("mine", "root's", user="root").path, "/root/mine")
        self.output("chmod 600 mine", user="root")
        self.assertRaises(e2b.CommandExitException, self.output, "cat /root/mine")
        self.assertEqual(self.box.files.read("/root/mine"), "root's")
        self.box.files.write("/root/mine", "changed")
        self.assertEqual(self.output("cat mine", user="root"), "changed")

    def test_a_tilde_is_where_relative_paths_start(self):
        self.output("echo other:x:1001:1001::/srv/other:/bin/bash >>/etc/passwd", user="root")
        self.assertEqual(self.box.files.write("~/theirs", "", user="other").path, "/home/user/theirs")
        self.assertEqual(self.box.files.get_info("~", user="root").path, "/root")

    def test_a_download_has_the_files_name_and_can_be_resumed(self):
        self.box.files.write("out/é 1.txt", "0123456789")
        rest = httpx.get(self.box.download_url("out/é 1.txt"), headers={"Range": "bytes=4-"}, timeout=PATIENCE)
        self.assertEqual((rest.status_code, rest.text), (206, "456789"))
        self.assertEqual(rest.headers["content-disposition"], "attachment; filename*=UTF-8''%C3%A9%201.txt")

    def test_a_full_disk_is_told(self):
        self.output("mkdir /small; mount -t tmpfs -o size=64k none /small", user="root")
        self.assertRaises(e2b.NotEnoughSpaceException, self.box.files.write, "/small/big", "x" * 200_000)

    def test_a_watch_sees_changes_below_a_folder(self):
        files, events = self.box.files, []
        options = {"on_event": events.append, "timeout": PATIENCE} if self.is_async else {}
        self.assertRaises(e2b.FileNotFoundException, files.watch_dir, "watched", **options)
        files.make_dir("watched/below")
        watch = files.watch_dir("watched", recursive=True, **options)
        files.write("watched/below/a", "1")
        files.remove("watched/below/a")

        def has_seen_all():
            events.extend([] if self.is_async else watch.get_new_events())
            return events and events[-1].type == FilesystemEventType.REMOVE

        self.wait_until(has_seen_all)
        watch.stop()
        self.assertEqual(
            [(one.type.value, one.name) for one in events],
            [(kind, "below/a") for kind in ("create", "write", "remove")],
        )

    def test_a_signed_url_does_one_thing_to_one_file_until_it_expires(self):
        def fetch(url):
            return httpx.get(url, timeout=PATIENCE)

        upload = self.box.upload_url("signed", use_signature_expiration=3600)
        httpx.post(upload, files={"file": ("elsewhere", b"sent")}, timeout=PATIENCE).raise_for_status()
        download = self.box.download_url("signed")
        self.assertEqual(fetch(download).text, "sent")

        expired = self.box.download_url("signed", use_signature_expiration=-5)
        self.assertEqual(fetch(expired).json(), {"code": 401, "message": "signature is already expired"})
        prolonged = expired.replace("signature_expiration=", "signature_expiration=9")
        for url in (upload, prolonged, download.replace("signed", "other"), download + "&username=root"):
            self.assertEqual(fetch(url).json(), {"code": 401, "message": "invalid signature"})
