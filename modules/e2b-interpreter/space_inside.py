"""An IPython extension, which runs inside each kernel. The server calls its functions between a caller's cells."""

import importlib
import importlib.util
import json
import os
import random
import sys
from typing import Any

from IPython.core.formatters import BaseFormatter

_covered: dict[str, str | None] = {}


def as_json(value: object) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return None


def as_columns(frame: Any) -> Any:
    table = json.loads(frame.to_json(orient="split", date_format="iso", double_precision=15, default_handler=str))
    return {str(name): [row[at] for row in table["data"]] for at, name in enumerate(table["columns"])}


def load_ipython_extension(shell: Any) -> None:
    def add_format(media_type: str) -> Any:
        formatter = BaseFormatter(parent=shell.display_formatter)
        formatter.format_type, formatter.print_method = media_type, "_repr_space_"
        formatter._return_type = (dict, list)
        shell.display_formatter.formatters[media_type] = formatter
        return formatter

    plain = add_format("application/x-space-json")
    plain.for_type(dict, as_json)
    plain.for_type(list, as_json)
    table = add_format("application/x-space-data")
    for module in ("pandas", "pandas.core.frame"):
        table.for_type_by_name(module, "DataFrame", as_columns)


def warm_up() -> None:
    """Does before the snapshot what would make each sandbox's first table and plot slow."""
    if importlib.util.find_spec("pandas"):
        importlib.import_module("pandas").DataFrame({"a": [1]}).to_html()
    if importlib.util.find_spec("matplotlib"):
        pyplot = importlib.import_module("matplotlib.pyplot")
        pyplot.plot([0, 1])
        pyplot.show()


def reseed() -> None:
    """Or every sandbox would draw the same numbers."""
    random.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()


def set_variables(values: dict[str, str]) -> None:
    os.environ.update(values)


def cover_variables(values: dict[str, str]) -> None:
    _covered.update({name: os.environ.get(name) for name in values})
    os.environ.update(values)


def uncover_variables() -> None:
    while _covered:
        name, value = _covered.popitem()
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
