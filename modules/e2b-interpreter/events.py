"""Turns a kernel's messages into the lines that the SDK reads."""

import re
import time
from typing import Any

Event = dict[str, Any]

FORMATS = {
    "text/plain": "text",
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "latex",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpeg",
    "application/pdf": "pdf",
    "application/javascript": "javascript",
    "application/json": "json",
    "application/x-space-json": "json",
    "application/x-space-data": "data",
}
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def error_event(name: str, value: str, traceback: str = "") -> Event:
    return {"type": "error", "name": name, "value": value, "traceback": traceback}


def result_event(bundle: dict[str, Any], is_main: bool) -> Event:
    event = {FORMATS[kind]: value for kind, value in bundle.items() if kind in FORMATS}
    for encoded in event.keys() & {"png", "jpeg", "pdf"}:
        event[encoded] = str(event[encoded]).replace("\n", "")
    extra = {kind: value for kind, value in bundle.items() if kind not in FORMATS}
    return {**event, "type": "result", "is_main_result": is_main, "extra": extra}


def event_of(kind: str, content: dict[str, Any]) -> Event | None:
    match kind:
        case "execute_input":
            return {"type": "number_of_executions", "execution_count": content["execution_count"]}
        case "stream":
            return {"type": content["name"], "text": content["text"], "timestamp": time.time_ns()}
        case "execute_result" | "display_data":
            return result_event(content["data"], kind == "execute_result")
        case "error":
            return error_event(content["ename"], content["evalue"], COLOUR.sub("", "\n".join(content["traceback"])))
    return None
