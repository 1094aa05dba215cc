"""Runs the workflows in .github/workflows. Only checkout and the two artifact actions have stand-ins."""

import itertools
import re
import shutil
import uuid
from pathlib import Path

import comments

TOKENS = re.compile(r"'[^']*'|!?cancelled\(\)|[=!]=|&&|[\w.-]+|\S")
REVIEWED = ("staging", "production")
OPERATORS = {"&&": "and", "==": "==", "!=": "!=", "!cancelled()": "True"}


def evaluate(expression, contexts):
    def translate(token):
        if token in OPERATORS or token.startswith("'"):
            return OPERATORS.get(token, token)
        root, *path = token.split(".")
        value = contexts[root]
        for key in path:
            value = value.get(key, "") if value else ""
        return repr(value)

    return eval(" ".join(map(translate, TOKENS.findall(expression))), {"__builtins__": {}})


def expand(text, contexts):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], contexts)), str(text))


def expand_all(mapping, contexts):
    return {name: expand(value, contexts) for name, value in mapping.items()}


def should_run(item, contexts, all_well):
    condition = item.get("if", "'true'").removeprefix("${{").removesuffix("}}")
    return (all_well or "cancelled()" in condition) and evaluate(condition, contexts)


class Job:
    def __init__(self, run, environment):
        self.run, self.environment = run, environment
        self.workspace, self.temp = run.fresh_folder("workspace"), run.fresh_folder("temp")

    def run_steps(self, steps, contexts, action=""):
        """Returns whether all went well, and the contexts as they are afterwards."""
        contexts = {**contexts, "steps": {}, "runner": {"temp": str(self.temp)}}
        all_well = True
        for step in steps:
            if should_run(step, contexts, all_well):
                well, outputs = self.script(step, contexts, action) if "run" in step else self.action(step, contexts)
                contexts["steps"][step.get("id")] = {"outputs": outputs}
                all_well = all_well and well
        return all_well, contexts

    def script(self, step, contexts, action):
        assert "${{" not in step["run"], "a script takes its values from the environment alone"
        files = self.run.fresh_folder("step-files")
        output, summary = files / "output", files / "summary"
        output.touch()
        summary.touch()
        environment = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION": uuid.uuid4().hex,
            "GITHUB_ACTION_PATH": self.workspace / action,
            "GITHUB_API_URL": self.run.api,
            "GITHUB_HEAD_REF": self.run.HOSTILE,
            "GITHUB_OUTPUT": output,
            "GITHUB_REPOSITORY": contexts["github"]["repository"],
            "GITHUB_STEP_SUMMARY": summary,
            "GITHUB_WORKSPACE": self.workspace,
            "RUNNER_TEMP": self.temp,
            **self.environment,
            **expand_all(step.get("env", {}), contexts),
        }
        code = self.run.shell(step["run"], self.workspace, environment)
        self.run.summary += summary.read_text()
        return code == 0, dict(line.split("=", 1) for line in output.read_text().splitlines())

    def action(self, step, contexts):
        name, given = step["uses"].partition("@")[0], expand_all(step.get("with", {}), contexts)
        if name == "actions/checkout":
            self.run.check_out(self.workspace, int(given.get("fetch-depth", 1)))
        elif name == "actions/upload-artifact":
            (self.run.artifacts / given["name"]).mkdir(parents=True)
            shutil.copy(given["path"], self.run.artifacts / given["name"])
        elif name == "actions/download-artifact":
            shutil.copytree(self.run.artifacts / given["name"], given["path"], dirs_exist_ok=True)
        else:
            return self.composite(name, given, contexts)
        return True, {}

    def composite(self, folder, given, contexts):
        action = self.run.read(f"{folder}/action.yml")
        inputs = {
            name: given[name] if name in given else expand(declared["default"], contexts)
            for name, declared in action["inputs"].items()
        }
        well, after = self.run_steps(action["runs"]["steps"], {"github": contexts["github"], "inputs": inputs}, folder)
        return well, {name: expand(output["value"], after) for name, output in action["outputs"].items()}


def environment_of(run, job):
    """The token that applies is a secret of the environments, which take the default branch alone."""
    assert "self-hosted" not in job["runs-on"]
    secrets = {"SPACE_PLAN_TOKEN": run.settings["plan_token"]}
    if "environment" in job and run.event == "push":
        secrets["SPACE_APPLY_TOKEN"] = run.settings["apply_token"]
    return expand_all(job["env"], {"vars": run.settings["variables"], "secrets": secrets})


def run_job(run, name, job, contexts):
    if "uses" in job:
        assert job["secrets"] == "inherit"
        inner = {"github": contexts["github"], "inputs": expand_all(job["with"], contexts)}
        return {"status": run_workflow(run, run.read(job["uses"]), inner, f"{name}/")}
    if run.jobs.get(name, {}).get("status") not in ("success", "failure"):
        was_waiting = name in run.jobs
        if expand(job.get("environment", ""), contexts) in REVIEWED and not (run.approved and was_waiting):
            run.jobs[name] = {"status": "waiting"}
        else:
            well, after = Job(run, environment_of(run, job)).run_steps(job["steps"], contexts)
            outputs = expand_all(job.get("outputs", {}), after)
            run.jobs[name] = {"status": "success" if well else "failure", "outputs": outputs}
    return run.jobs[name]


def run_workflow(run, workflow, contexts, prefix=""):
    ended, statuses = {}, set()
    for name, job in workflow["jobs"].items():
        needs = {job["needs"]: ended[job["needs"]]} if "needs" in job else {}
        ended[name] = {"status": "skipped"}
        if not should_run(job, {**contexts, "needs": needs}, all(n["status"] == "success" for n in needs.values())):
            continue
        matrix = job.get("strategy", {}).get("matrix", {})
        for values in itertools.product(*matrix.values()):
            inner = {**contexts, "needs": needs, "matrix": dict(zip(matrix, values, strict=True))}
            ended[name] = run_job(run, " ".join([prefix + name, *values]), job, inner)
            statuses.add(ended[name]["status"])
    return next((status for status in ("failure", "waiting") if status in statuses), "success")


def run_pipeline(run):
    head = {"ref": run.HOSTILE, "repo": {"full_name": "mallory/fleets" if run.event == "fork" else "acme/fleets"}}
    event = {"pull_request": {"number": 7, "title": run.HOSTILE, "head": head}}
    github = {"repository": "acme/fleets", "token": comments.TOKEN, "event": event}
    trigger = "pull_request" if run.event == "fork" else run.event
    for file in run.git("ls-tree", "--name-only", f"{run.commit}:.github/workflows").split():
        workflow = run.read(Path(".github/workflows", file))
        triggers = workflow[True]  # YAML 1.1 reads the key `on` so
        if trigger in ([triggers] if isinstance(triggers, str) else triggers):
            run_workflow(run, workflow, {"github": github})
