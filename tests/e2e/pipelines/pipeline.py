"""Runs a repository's pipeline for one event, as GitHub Actions or GitLab CI would, and prints what happened as JSON.

usage: pipeline.py github|gitlab EVENT REPOSITORY WORK_FOLDER <SETTINGS

EVENT is pull_request, fork, push, schedule, or approve, which lets the waiting jobs of the last push go on.
SETTINGS is JSON: the service's variables and tokens, and the places of the installation.
It knows only as much of either service as examples/gitops uses, and fails on the rest.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import comments
import github
import gitlab
import hosted
import yaml


class Run:
    """One run of a pipeline."""

    # Text that a stranger chooses, which would leave a file if a shell took it for code.
    HOSTILE = '"; touch "$INJECTED" #$(touch "$INJECTED")'

    def __init__(self, event, repository, work, settings):
        self.repository, self.work, self.settings = repository, work, settings
        self.approved = event == "approve"
        self.event = "push" if self.approved else event
        self.comments = self.recall("comments", comments.by_strangers())
        self.api = comments.serve(self.comments)
        self.artifacts = work / "artifacts"
        self.log = self.summary = ""
        if self.approved:
            self.commit, self.jobs = self.recall("push", None)
        else:
            self.commit, self.jobs = self.git("rev-parse", "HEAD").strip(), {}
            shutil.rmtree(self.artifacts, ignore_errors=True)

    def recall(self, name, default):
        file = self.work / f"{name}.json"
        return json.loads(file.read_text()) if file.exists() else default

    def git(self, *arguments, folder=None):
        return subprocess.check_output(["git", "-C", folder or self.repository, *arguments], text=True)

    def read(self, path):
        return yaml.safe_load(self.git("show", f"{self.commit}:{Path(path)}"))

    def fresh_folder(self, name):
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir()
        return self.work / name

    def check_out(self, folder, depth):
        shallow = [f"--depth={depth}"] if depth else []
        self.git("init", "-q", folder=folder)
        self.git("fetch", "-q", *shallow, f"file://{self.repository}", self.commit, folder=folder)
        self.git("checkout", "-q", "--detach", "FETCH_HEAD", folder=folder)

    def shell(self, script, folder, environment):
        file = self.work / "step.sh"
        file.write_text(script)
        ours = {
            name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "RUNNER_", "SPACE_"))
        }
        ours |= {"SPACE_HOME": self.work / "runner-home", "SPACE_ACCEL": "none"}
        finished = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", file],
            cwd=folder,
            env={**ours, "no_proxy": "127.0.0.1", "INJECTED": self.work / "injected", **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        self.log += finished.stdout + finished.stderr
        return finished.returncode

    def finish(self):
        (self.work / "comments.json").write_text(json.dumps(self.comments))
        if self.event == "push":
            (self.work / "push.json").write_text(json.dumps([self.commit, self.jobs]))
        assert not (self.work / "injected").exists(), "a stranger's text ran as code"
        assert not (self.work / "runner-home").exists(), "a job started an embedded stack"
        return {
            "jobs": {name: job["status"] for name, job in self.jobs.items()},
            "log": self.log,
            "summary": self.summary,
            "comments": [comment["body"] for comment in self.comments if comment["user"] == comments.BOT],
            "artifacts": sorted(file.name for file in self.artifacts.rglob("*") if file.is_file()),
        }


if __name__ == "__main__":
    service, event, repository, work = sys.argv[1:]
    settings = json.load(sys.stdin)
    places = settings["places"]
    assert all(map(hosted.answers, places.values())), "a place that is down proves nothing"
    hosted.cut_off(places["server"], [Path(settings["home"]), Path(places["database"]).parent])
    run = Run(event, Path(repository), Path(work), settings)
    reached = [name for name, place in places.items() if hosted.answers(place)] + os.listdir(settings["home"])
    {"github": github, "gitlab": gitlab}[service].run_pipeline(run)
    print(json.dumps({**run.finish(), "reached": reached}))
