"""The Debian package, the tarball, and what they hold beside the program."""

import io
import os
import re
import subprocess
import tarfile
from pathlib import Path

from container import Container, bind, fresh
from kit import BUILD, SCRATCH, SOURCE, attempt, checked, install, main, run

MANIFEST = """
version: 1
fleet: test
modules: {index: {source: builtin/package-index, inputs: {hosts: [packages.example.com]}}}
templates: {tiny: {from: {builtin: busybox}, memory: 192MiB}}
sandboxes: {dev: {template: tiny}}
"""
# Each prints what a shell offers for $LINE. Those of bash and zsh are called as their shells would.
SHELLS = {
    "bash": 'source bash-completion/completions/space; read -ra COMP_WORDS <<<"$LINE";'
    ' COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _space; printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": "fpath=(zsh/vendor-completions); autoload _space; compadd() { print -l -- ${(P)2} }; _files() { };"
    " words=(${=LINE}); CURRENT=$#words; _space",
    "fish": 'source fish/vendor_completions.d/space.fish; complete --do-complete "$LINE"',
}
COMPLETIONS = {
    "space sna": ["snapshot"],
    "space -C plan token cr": ["create"],
    "space plan --no-r": ["--no-refresh"],
    "space plan --format m": ["markdown"],
    "space gatew": [],
    "space exec dev -- ls --he": [],
}


def reference():
    install(SCRATCH / "image")
    os.chdir(SCRATCH / "image/usr/share")
    os.environ |= {"PATH": f"{SCRATCH}/image/usr/bin:{os.environ['PATH']}", "HOME": str(SCRATCH)}
    commands = [["space"]]
    for words in commands:
        own, _, below = run(*words, "--help").partition("Commands:")
        commands += [[*words, word] for word in re.findall(r"^  (\S+)", below, flags=re.M)]
        page = Path(f"man/man1/{'-'.join(words)}.1").read_text().replace("\\-", "-")
        assert not [flag for flag in re.findall(r"--[a-z][\w-]+", own) if flag not in page], words
    pages = list(Path("man/man1").iterdir())
    assert len(pages) == len(commands) and ["space", "token", "create"] in commands
    assert attempt("groff", "-man", "-Tutf8", "-ww", "-z", *pages).stderr == ""
    assert "--format text|json|markdown" in run("groff", "-man", "-Tascii", "-P-cbou", "man/man1/space-plan.1")

    for shell, script in SHELLS.items():
        for line, offered in COMPLETIONS.items():
            assert run(shell, "-c", script, env=os.environ | {"LINE": line}).split() == offered, (shell, line)


def installed_files():
    run("cmake", "--install", BUILD, "--prefix", "/usr/local", env=os.environ | {"DESTDIR": str(SCRATCH)})
    searched = run("zsh", "-fc", "print -l $fpath").split()
    assert [folder for folder in searched if Path(f"{SCRATCH}{folder}/_space").exists()], searched

    manual = SCRATCH / "usr/local/share/doc/space"
    links = [
        page.parent / name
        for page in manual.rglob("*.md")
        for name in re.findall(r"\]\(([^)#:\s]+)[)#]", re.sub(r"(?s)(`+).+?\1", "", page.read_text()))
    ]
    assert manual / "docs/../SECURITY.md" in links
    assert not (broken := [link for link in links if not link.exists()]), broken
    assert os.access(manual / "examples/two-teams/add-team.sh", os.X_OK)
    if (SOURCE / ".git").exists():
        tracked = run("git", "ls-files", "examples", "deploy/kubernetes", cwd=SOURCE).split()
        assert not (missing := [name for name in tracked if not (manual / name).exists()]), missing


def scripts():
    """With a systemctl that only records its arguments, and nothing else on the PATH."""
    units = sorted(unit.name for unit in (SOURCE / "deploy/systemd").glob("*.*"))
    enabled = [unit for unit in units if "[Install]" in (SOURCE / "deploy/systemd" / unit).read_text()]
    stop, disable = sorted(["stop", *units]), sorted(["--no-reload", "disable", *enabled])
    record, systemctl = SCRATCH / "record", SCRATCH / "systemctl"

    def calls(script, *arguments, code=0, **environment):
        record.write_text("")
        finished = attempt(SOURCE / "deploy/debian" / script, *arguments, env={"PATH": str(SCRATCH), **environment})
        assert finished.returncode == code, finished
        return [sorted(line.split()) for line in record.read_text().splitlines()]

    run("mount", "-t", "tmpfs", "run", "/run")
    assert calls("prerm", "remove") == calls("postinst", "configure") == []
    systemctl.write_text(f'#!/bin/sh\necho "$@" >>{record}\n[ "$1" != "$FAILING" ]\n')
    systemctl.chmod(0o755)
    assert (calls("prerm", "remove"), calls("postinst", "configure")) == ([disable], [])

    Path("/run/systemd/system").mkdir(parents=True)
    assert calls("prerm", "remove") == [stop, disable]
    for reason in ("upgrade", "failed-upgrade", "deconfigure"):
        assert calls("prerm", reason, "1.0") == []
    assert calls("postinst", "configure", "1.0", FAILING="daemon-reload") == [["daemon-reload"]]
    assert disable not in calls("prerm", "remove", code=1, FAILING="stop")
    assert calls("prerm", "remove", DPKG_ROOT="/other") == [sorted(["--root=/other", *disable])]


def pack_as_another_user():
    """The files that CPack packs are given to an ordinary user, whose umask lets the group write."""
    (SCRATCH / "give.cmake").write_text('execute_process(COMMAND chown -R 1234:1234 "${CPACK_TEMPORARY_DIRECTORY}")\n')
    (SCRATCH / "config.cmake").write_text(
        f'include("{BUILD}/CPackConfig.cmake")\nlist(PREPEND CPACK_PRE_BUILD_SCRIPTS "{SCRATCH}/give.cmake")\n'
    )
    run("cpack", "--config", SCRATCH / "config.cmake", "-B", SCRATCH / "package", umask=0o002)
    assert [file.stat().st_uid for file in SCRATCH.glob("package/_CPack_Packages/**/bin/space")] == [1234, 1234]


def check_owners(archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as entries:
        found = {(entry.uid, entry.gid, entry.uname, entry.gname, oct(entry.mode)) for entry in entries}
    assert found == {(0, 0, "root", "root", mode) for mode in ("0o644", "0o755")}, found


def check_dependencies(package):
    listed = (SOURCE / "docs/dependencies.md").read_text()
    fields = run("dpkg-deb", "--show", "--showformat=${Depends}, ${Recommends}", package)
    for entry in fields.split(", "):
        # A library's package ends in its version, which differs from system to system.
        name = re.sub(r"-?[\d.]+(t64|-.*)?$", "", entry.split()[0])
        assert f"`{name}" in listed, f"docs/dependencies.md lacks {entry}"


def packages():
    pack_as_another_user()
    (package,) = (SCRATCH / "package").glob("space_*.deb")
    (tarball,) = (SCRATCH / "package").glob("space-*.tar.gz")
    check_owners(tarball.read_bytes())
    check_owners(subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package]))
    for name, source in (("prerm", "prerm"), ("postinst", "postinst"), ("postrm", "postinst")):
        assert run("dpkg-deb", "--info", package, name) == (SOURCE / "deploy/debian" / source).read_text()
    check_dependencies(package)
    (unpack,) = re.findall(r"`(tar -x .*?)`", (SOURCE / "docs/operations.md").read_text())
    (SCRATCH / "work").mkdir()
    (SCRATCH / "work/fleet.yaml").write_text(MANIFEST)
    machine = Container("machine")
    hidden = [fresh("tmpfs", str(folder)) for folder in (BUILD, SOURCE)]
    shown = [
        bind(SCRATCH / "package", "/mnt"),
        bind(SCRATCH / "work", "/srv"),
        bind("/sys/fs/cgroup", "/sys/fs/cgroup"),
    ]
    environment = {"SPACE_ACCEL": "tcg", "SPACE_HOME": "/srv/home"}
    machine.start(["sleep", "infinity"], env=environment, namespaces={}, mounts=hidden + shown)
    for installation, program in (
        ("dpkg --install space_*.deb", "/usr/bin/space"),
        (f"dpkg --purge space; {unpack}", "/usr/local/bin/space"),
    ):
        checked(machine.attempt(f"cd /mnt; {installation}"))
        found = checked(machine.attempt("zsh -fc 'print -l $^fpath/_space(N)'"))
        assert found.startswith(program.replace("bin/space", "share/zsh/")), found
        use = "cd /srv; space plan; space apply --auto-approve; space exec sandbox.dev -- hostname; type -P space"
        assert checked(machine.attempt(use)).endswith(f"dev\n{program}\n")
        checked(machine.attempt("cd /srv; space destroy --auto-approve; space local down"))


main({"reference": reference, "installed_files": installed_files, "scripts": scripts, "packages": packages})
