// What a user of the npm package does. The environment names the server, and the folder that holds the package.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

assert.match(process.env.E2B_DOMAIN, /\.invalid$/);
const e2b = createRequire(`${process.env.PACKAGES}/`)("e2b");
const { Sandbox } = e2b;
const PATIENCE = 600_000;
const patient = { timeoutMs: PATIENCE, requestTimeoutMs: PATIENCE };

const box = await Sandbox.create({ ...patient, timeoutMs: 3_600_000, envs: { WORD: "caller's" } });
after(() => box.kill());

async function waitUntil(condition) {
  for (const end = Date.now() + PATIENCE; !(await condition()); await pause(100)) assert.ok(Date.now() < end);
}

test("a sandbox is listed, paused, resumed and ended by its time-out", async () => {
  const metadata = { "a b&c": `é%20${randomUUID()}` };
  const own = await Sandbox.create({ ...patient, metadata });
  assert.deepEqual((await own.getInfo()).metadata, metadata);
  assert.equal((await own.getMetrics())[0].cpuCount, 1);
  await own.files.write("kept", "yes");
  assert.deepEqual([await own.pause(), await own.pause(), await own.isRunning()], [true, false, false]);
  const listed = await Sandbox.list({ query: { metadata, state: ["paused"] } }).nextItems();
  assert.deepEqual(listed.map((one) => one.sandboxId), [own.sandboxId]);

  const again = await Sandbox.connect(own.sandboxId, patient);
  assert.equal(await again.files.read("kept"), "yes");
  await again.setTimeout(1000);
  await waitUntil(async () => !(await own.isRunning()));
  await assert.rejects(Sandbox.connect(own.sandboxId), e2b.SandboxNotFoundError);
});

test("a snapshot is a template", async () => {
  await box.files.write("note", "saved");
  const { snapshotId } = await box.createSnapshot();
  const copy = await Sandbox.create(snapshotId, patient);
  assert.equal(await copy.files.read("note"), "saved");
  await copy.kill();
  assert.deepEqual((await box.listSnapshots().nextItems()).map((one) => one.snapshotId), [snapshotId]);
  assert.equal(await Sandbox.deleteSnapshot(snapshotId), true);
});

test("commands give their output, take input, fail, time out and are killed", async () => {
  assert.equal((await box.commands.run("whoami; echo $WORD", patient)).stdout, "user\ncaller's\n");
  assert.equal((await box.commands.run("yes €€ | head -n 100000", patient)).stdout, "€€\n".repeat(100000));
  await assert.rejects(box.commands.run("echo no >&2; exit 3", patient), { exitCode: 3, stderr: "no\n" });
  await assert.rejects(box.commands.run("sleep 9999", { timeoutMs: 2000 }), e2b.TimeoutError);

  const counting = await box.commands.run("wc -c", { ...patient, background: true, stdin: true });
  assert.ok((await box.commands.list()).some((one) => one.pid === counting.pid));
  await counting.disconnect();
  const again = await box.commands.connect(counting.pid, patient);
  await box.commands.sendStdin(counting.pid, "abc");
  await box.commands.closeStdin(counting.pid);
  assert.equal((await again.wait()).stdout, "3\n");

  const sleeping = await box.commands.run("sleep 9999", { ...patient, background: true });
  assert.equal(await sleeping.kill(), true);
  await assert.rejects(sleeping.wait(), e2b.CommandExitError);
});

test("a terminal is resized and typed into", async () => {
  const shown = [];
  const terminal = await box.pty.create({ ...patient, rows: 24, cols: 80, onData: (bytes) => void shown.push(bytes) });
  await box.pty.resize(terminal.pid, { rows: 31, cols: 101 });
  await box.pty.sendInput(terminal.pid, Buffer.from("stty size; exit\n"));
  await terminal.wait();
  assert.match(Buffer.concat(shown).toString(), /31 101/);
});

test("git commits", async () => {
  await box.git.init("/tmp/npm", { initialBranch: "main" });
  await box.files.write("/tmp/npm/a", "text");
  await box.git.add("/tmp/npm");
  assert.equal((await box.git.status("/tmp/npm")).stagedCount, 1);
  await box.git.commit("/tmp/npm", "First", { authorName: "Ann", authorEmail: "ann@example.com" });
  assert.equal((await box.git.status("/tmp/npm")).isClean, true);
});

test("files are written, watched, listed, moved and removed", async () => {
  const events = [];
  const content = randomBytes(1 << 20);
  assert.equal(await box.files.makeDir("tree"), true);
  const watch = await box.files.watchDir("tree", (event) => void events.push(`${event.type} ${event.name}`), patient);
  await box.files.write([{ path: "tree/a", data: new Blob([content]) }]);
  await waitUntil(() => events.length >= 2);
  await watch.stop();
  assert.deepEqual(events, ["create a", "write a"]);

  await box.files.rename("tree/a", "tree/b");
  assert.deepEqual((await box.files.list("tree")).map((one) => [one.path, one.size]), [["/home/user/tree/b", 1 << 20]]);
  assert.ok(content.equals(await box.files.read("tree/b", { format: "bytes" })));
  await box.files.remove("tree");
  assert.equal(await box.files.exists("tree"), false);
  await assert.rejects(box.files.read("tree/b"), e2b.FileNotFoundError);
});

test("signed URLs work until they expire", async () => {
  const body = new FormData();
  body.append("file", new Blob(["sent"]));
  assert.equal((await fetch(await box.uploadUrl("signed"), { method: "POST", body })).status, 200);
  assert.equal(await (await fetch(await box.downloadUrl("signed", { useSignatureExpiration: 3600 }))).text(), "sent");
  assert.equal((await fetch(await box.downloadUrl("signed", { useSignatureExpiration: -5 }))).status, 401);
});

test("a wrong key and a template's build are refused", async () => {
  await assert.rejects(Sandbox.create({ apiKey: `e2b_${"0".repeat(40)}` }), e2b.AuthenticationError);
  await assert.rejects(e2b.Template.build(e2b.Template().fromImage("debian"), "mine"), /declare a template and a pool/);
});
