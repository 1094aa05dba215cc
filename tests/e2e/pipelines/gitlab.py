"""Runs the jobs in .gitlab-ci.yml, in the order of its stages."""

import shutil

import comments

SOURCES = {"pull_request": "merge_request_event", "fork": "merge_request_event", "push": "push", "schedule": "schedule"}


def holds(condition, variables):
    def value(word):
        return variables[word[1:]] if word.startswith("$") else word.strip('"')

    return all(value(left) == value(right) for left, right in (part.split(" == ") for part in condition.split(" && ")))


def extended(config, name):
    job = config[name]
    if "extends" not in job:
        return job
    base = extended(config, job["extends"])
    return {**base, **job, "variables": {**base.get("variables", {}), **job.get("variables", {})}}


def with_project_variables(run, variables):
    """They win over the file's. The token that applies is protected, so only the default branch has it."""
    project = {**run.settings["variables"], "SPACE_PLAN_TOKEN": run.settings["plan_token"]}
    if run.event in ("push", "schedule"):
        project["SPACE_APPLY_TOKEN"] = run.settings["apply_token"]
    return {**variables, "SPACE_TOKEN": project.get(variables["SPACE_TOKEN"].removeprefix("$"), ""), **project}


def run_job(run, name, job, variables):
    folder = run.fresh_folder("workspace")
    run.check_out(folder, int(variables.get("GIT_DEPTH", 20)))
    for needed in job.get("needs", []):
        if (run.artifacts / needed).exists():
            shutil.copytree(run.artifacts / needed, folder, dirs_exist_ok=True)
    code = run.shell("\n".join(job["script"]), folder, with_project_variables(run, variables))
    if "artifacts" in job and job["artifacts"]["when"] in ("always", "on_failure" if code else "on_success"):
        for path in job["artifacts"]["paths"]:
            shutil.copytree(folder / path, run.artifacts / name / path)
    if code == 0:
        return "success"
    tolerated = job.get("allow_failure")
    return "warning" if tolerated == {"exit_codes": code} else "failure"


def run_stage(run, jobs, variables):
    for name, job in jobs.items():
        if not any(holds(rule["if"], variables) for rule in job["rules"]):
            continue
        matrix = job.get("parallel", {}).get("matrix", [])
        for cell in [{key: value} for row in matrix for key in row for value in row[key]] or [{}]:
            full_name = " ".join([name, *cell.values()])
            if job.get("when") == "manual":
                # As a person would: only where a deploy job has asked for it.
                if not run.approved or run.jobs[job["needs"][0]]["status"] != "warning":
                    continue
            elif run.approved:
                continue
            status = run_job(run, full_name, job, {**variables, **job.get("variables", {}), **cell})
            run.jobs[full_name] = {"status": status}


def run_pipeline(run):
    config = run.read(".gitlab-ci.yml")
    variables = {
        "CI_API_V4_URL": run.api,
        "CI_COMMIT_BRANCH": "main",
        "CI_DEFAULT_BRANCH": "main",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_PROJECT_ID": "5",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": run.HOSTILE,
        "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "6" if run.event == "fork" else "5",
        "CI_MERGE_REQUEST_TITLE": run.HOSTILE,
        "CI_PIPELINE_SOURCE": SOURCES[run.event],
        "COMMENT_TOKEN": comments.TOKEN,
        **config["variables"],
    }
    names = [name for name in config if name not in ("stages", "default", "variables") and not name.startswith(".")]
    jobs = {name: extended(config, name) for name in names}
    for stage in config["stages"]:
        run_stage(run, {name: job for name, job in jobs.items() if job["stage"] == stage}, variables)
        if any(job["status"] == "failure" for job in run.jobs.values()):
            return
