"""The units and the commands of docs/operations.md."""

import json
import re
import shlex
import urllib.parse
import urllib.request
from pathlib import Path

import yaml
from container import Container, bind, fresh
from kit import LOGS, SCRATCH, SOURCE, attempt, blocks, checked, install, main, run, start, tool, wait_until

MANIFEST = """
version: 1
fleet: test
templates: {tiny: {from: {builtin: busybox}, memory: 192MiB}}
sandboxes: {dev: {template: tiny, count: %d}}
pools: {spare: {template: tiny, warm: %d, max: 1}}
"""
PAGE = "operations.md"


def verify():
    install(SCRATCH / "image")
    run("mount", "--bind", SCRATCH / "image/usr", "/usr/local")
    units = sorted(unit.name for unit in Path("/usr/local/lib/systemd/system").iterdir())
    assert units == sorted(unit.name for unit in (SOURCE / "deploy/systemd").glob("*.*"))
    # It only warns of a key that it does not know.
    verified = attempt("systemd-analyze", "verify", "--recursive-errors=no", *units)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, ""), verified
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", "space-server.service")
    Path("/usr/local/bin/space").unlink()
    assert "not executable" in attempt("systemd-analyze", "verify", "space-agent.service").stderr


class Machine:
    """systemd in a container, with a new PostgreSQL and none of the units that set a real machine up."""

    def __init__(self, accelerator):
        self.container = Container("machine")
        install(self.container.layer)
        kept = ("etc/systemd/system", "etc/postgresql", "etc/space", "var/lib/postgresql", "var/lib/space", "root")
        self.disk = SCRATCH / "disk"
        for folder in kept:
            (self.disk / folder).mkdir(parents=True)
        units = self.disk / "etc/systemd/system"
        (units / "sysinit.target").write_text("[Unit]\nDefaultDependencies=no\n")
        for name in ("sysinit", "sockets", "timers", "multi-user"):
            (units / f"{name}.target.wants").mkdir()
            for unit in Path(f"/lib/systemd/system/{name}.target.wants").iterdir():
                (units / f"{name}.target.wants" / unit.name).symlink_to("/dev/null")
        (units / "service.d").mkdir()
        (units / "service.d/test.conf").write_text(
            f"[Service]\nEnvironment=SPACE_ACCEL={accelerator}\nStandardOutput=append:/logs/%n\nStandardError=inherit\n"
        )
        for name in ("systemd-journald.socket", "tmp.mount", "systemd-remount-fs.service"):
            (units / name).symlink_to("/dev/null")
        self.container.start(
            # On v1 it would otherwise mount, for the whole machine, the controllers that are not in use.
            [
                "sh",
                "-c",
                "[ -e /sys/fs/cgroup/cgroup.procs ] || mount -o remount,ro /sys/fs/cgroup;"
                " exec /lib/systemd/systemd --unit=multi-user.target",
            ],
            env={"container": "runc"},
            namespaces={"pid": None, "ipc": None, "uts": None, "cgroup": None},
            mounts=[fresh("tmpfs", "/run", "mode=755"), fresh("tmpfs", "/tmp"), bind(LOGS, "/logs")]
            + [bind(self.disk / folder, f"/{folder}") for folder in kept],
        )
        wait_until(
            "systemd has started", lambda: self.container.attempt("systemctl is-active basic.target").returncode == 0
        )
        self.run('pg_createcluster "$(ls /usr/lib/postgresql | sort -n | tail -n 1)" main; systemctl daemon-reload')

    def run(self, *commands):
        return checked(self.container.attempt("cd /root\n" + "\n".join(commands)))

    def as_admin(self, *commands):
        return self.run(*blocks(PAGE, "Running commands"), *commands)

    def wait_for_node(self, address="127.0.0.1"):
        def is_ready():
            if attempt("curl", "--insecure", "--fail", "https://127.0.0.1:7444/readyz").returncode != 0:
                return False
            return attempt("bash", "-c", f": </dev/tcp/{address}/7443").returncode == 0 and "ready" in self.statuses()

        wait_until("the node is ready", is_ready)

    def statuses(self):
        return [node["status"] for node in json.loads(self.as_admin("space node ls --format json >nodes", "cat nodes"))]

    def apply(self, count, warm=0, more=""):
        (self.disk / "root/fleet.yaml").write_text(MANIFEST % (count, warm) + more)
        self.as_admin("space apply --auto-approve")

    def in_guest(self, script):
        return self.as_admin(f"space exec 'sandbox.dev[0]' -- sh -c {shlex.quote(script)}")


def vms():
    return attempt("pgrep", "--full", "^[^ ]*qemu-system").stdout.split()


def check_restarts(machine):
    machine.in_guest("echo memory >/dev/shm/note")
    before = vms()
    assert len(before) == 1
    for command in (blocks(PAGE, "Upgrading")[0].split("\n", 1)[1], "systemctl kill --signal=KILL space-agent"):
        machine.run(command)
        machine.wait_for_node()
        assert (vms(), machine.in_guest("cat /dev/shm/note")) == (before, "memory\n")

    assert "another agent is using" in machine.container.attempt("space agent --power-off").stderr
    machine.in_guest("echo unsynced >/note")
    machine.run("systemctl stop space-vms")
    assert not vms() and "/var/lib/space/store" not in machine.run("cat /proc/mounts")
    for size in ("lots", "1000TiB"):
        by_hand = f". /etc/space/agent.env; SPACE_ACCEL=tcg SPACE_HOST_MEMORY={size} space agent $SPACE_AGENT_FLAGS"
        assert "error: SPACE_HOST_MEMORY" in machine.container.attempt(by_hand).stderr
    machine.run("systemctl start space-agent")
    machine.wait_for_node()
    machine.apply(1)
    assert machine.in_guest("cat /note") == "unsynced\n"


def check_backups(machine):
    (back_up,) = blocks(PAGE, "Backing up")
    restore, catch_up = blocks(PAGE, "Restoring")
    machine.as_admin(back_up)
    listed = machine.as_admin("space state list --format json")
    before = vms()

    machine.run("cp space-backup/state.dump whole", "head -c 20000 whole >space-backup/state.dump")
    assert machine.container.attempt("cd /root\n" + blocks(PAGE, "Running commands")[0] + restore).returncode != 0
    assert machine.as_admin("space state list --format json") == listed
    machine.run("mv whole space-backup/state.dump")

    # The database and its key are both lost.
    machine.run("systemctl stop space-server", "rm /etc/space/server.env")
    assert "put that file back" in machine.container.attempt("space-setup").stderr
    machine.run("cd /", "runuser -u postgres -- psql -c 'DROP DATABASE space WITH (FORCE)' -c 'DROP ROLE space'")
    machine.run("cp space-backup/server.env /etc/space", "space-setup")
    machine.as_admin(restore)
    machine.wait_for_node()
    assert machine.as_admin("space state list --format json") == listed
    machine.as_admin("space plan --detailed-exitcode")
    assert vms() == before

    # The backup is older than the last apply.
    machine.apply(2)
    before = vms()
    machine.as_admin(restore)
    machine.wait_for_node()
    assert machine.as_admin("space plan --detailed-exitcode >/dev/null || echo $?") == "2\n"
    machine.as_admin(catch_up, "space plan --detailed-exitcode")
    assert vms() == before


def check_removal(machine):
    def run_script(name, *arguments):
        machine.run(shlex.join(["sh", "-c", (SOURCE / "deploy/debian" / name).read_text(), name, *arguments]))

    def check_gone():
        assert not vms() and "/var/lib/space/store" not in machine.run("cat /proc/mounts")
        assert machine.run("systemctl list-units --no-legend --state=active --type=service,target 'space-*'") == ""
        assert not list(machine.disk.glob("etc/systemd/system/*.wants/space-*"))

    before = vms()
    run_script("prerm", "upgrade", "1.0")
    run_script("postinst", "configure", "0.9")
    assert before and vms() == before
    run_script("prerm", "remove")
    check_gone()

    machine.run(*blocks(PAGE, "A single node"))
    machine.wait_for_node()
    machine.run(*blocks(PAGE, "Removing"))
    check_gone()


def single_node():
    machine = Machine("tcg")
    machine.run(*blocks(PAGE, "A single node"))
    machine.wait_for_node()
    assert machine.run("stat -c %a /etc/space/*") == "600\n" * 3
    assert machine.run('ps -o uid= -p "$(systemctl show -P MainPID space-server)"').strip() != "0"
    machine.apply(1)
    check_restarts(machine)
    check_backups(machine)
    check_removal(machine)


def prometheus(path):
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:9090/api/v1/{path}") as reply:
            return json.load(reply)["data"]
    except OSError:
        return None


def check_alerts(machine, program):
    """Prometheus itself scrapes the server and runs the rules, and each series that they select is there."""
    tokens, config = blocks(PAGE, "Alerts")[0], yaml.safe_load(blocks(PAGE, "Alerts", "yaml")[0])
    machine.as_admin(tokens)
    rules = SOURCE / "deploy/prometheus/alerts.yaml"
    assert (machine.container.root / config["rule_files"][0].lstrip("/")).read_text() == rules.read_text()
    config |= {"global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": [str(rules)]}
    (machine.disk / "root/prometheus.yaml").write_text(yaml.dump(config))
    flags = ["--config.file=prometheus.yaml", "--web.listen-address=127.0.0.1:9090"]
    start("prometheus", program, *flags, cwd=machine.disk / "root")
    wait_until("Prometheus runs", lambda: prometheus("rules"))

    def pending():
        return {alert["labels"]["alertname"] for alert in prometheus("alerts")["alerts"]}

    claim = 'curl --fail -k https://127.0.0.1:7444/v1/sandboxes -d \'{"fleet": "test", "pool": "spare"}\''
    machine.as_admin(claim + ' -H "Authorization: Bearer $(space token create --role run)"')
    wait_until("the full pool is noticed", lambda: "SpacePoolFull" in pending())
    assert not pending() & {"SpaceNodeSilent", "SpaceServerDown", "SpaceNoNodeMetrics", "SpaceCertificateExpires"}
    # Mends are counted once there has been drift.
    machine.run("systemctl stop space-agent", "rm /var/lib/space/records.jsonl", "systemctl start space-agent")
    for selector in selectors(rules.read_text()):
        wait_until(
            f"the server has {selector}", lambda s=selector: prometheus(f"series?match[]={urllib.parse.quote(s)}")
        )
    machine.run("systemctl stop space-agent")
    wait_until("the silent node is noticed", lambda: "SpaceNodeSilent" in pending())
    machine.run("systemctl stop postgresql 'postgresql@*'")
    wait_until("the lost database is noticed", lambda: "SpaceNoNodeMetrics" in pending())
    machine.run("systemctl stop space-server")
    wait_until("the stopped server is noticed", lambda: "SpaceServerDown" in pending())
    assert {rule["health"] for group in prometheus("rules")["groups"] for rule in group["rules"]} == {"ok"}


def selectors(rules):
    """Each metric of ours that the rules name, with a demand for each label that they match it by."""
    found = set()
    for name, matchers in re.findall(r"\b(space_\w+)(\{.*?\})?", rules):
        found.add(name + "{" + ",".join(f'{label}!=""' for label in re.findall(r"(\w+)[=!]~?=?\"", matchers)) + "}")
    return found


def cluster():
    program = tool("SPACE_PROMETHEUS", "prometheus")
    machine = Machine("none")
    names = "db.example.com space.example.com space-1.example.com space-2.example.com"
    machine.run(f"echo 127.0.0.1 localhost {names} >/etc/hosts", "systemctl start postgresql")
    run("mount", "--bind", machine.container.root / "etc/hosts", "/etc/hosts")
    role = "CREATE ROLE space LOGIN PASSWORD 'PASSWORD'"
    machine.run("cd /", f"runuser -u postgres -- psql -c \"{role}\" -c 'CREATE DATABASE space OWNER space'")
    server, token, node = blocks(PAGE, "A cluster")
    machine.run(server)
    machine.run("TOKEN=" + shlex.quote(machine.as_admin(token).strip()), node)
    machine.wait_for_node()
    machine.apply(1, warm=1, more="reconcile: true")
    check_alerts(machine, program)


main({"verify": verify, "single_node": single_node, "cluster": cluster})
