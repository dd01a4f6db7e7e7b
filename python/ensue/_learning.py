"""`ensue learn` and `ensue mine`."""

import ctypes
import json
from typing import Any

from ._arrow import is_table
from ._errors import Refused
from ._inputs import named, read_all
from ._library import c_text, library
from ._options import prepare, spelled
from ._sources import is_pandas

LEARN_SETTINGS = ("target", "label", "by", "lead", "tolerance", "within", "max_within", "streams",
                  "fields", "without")
MINE_SETTINGS = ("trend", "by", "window", "using", "metric", "k", "eps", "min_points", "seed")
ABOUT_ROWS = ("count", "limit", "emit", "until")


def _take_settings(options: dict[str, Any], names: tuple[str, ...]) -> Any:
    words = [c_text(word) for name in names if (value := options.pop(name, None)) is not None
             for word in (name.replace("_", "-"), spelled(value))]
    return (ctypes.c_char_p * (len(words) + 1))(*words)


def _refuse(options: dict[str, Any], names: tuple[str, ...], command: str) -> None:
    for name in names:
        if name in options:
            raise Refused(f"{name} has no use in {command}")


def learn(events: Any, **options: Any) -> str:
    """Learns rules from a history with marks, which `target` or `label` gives.

    Returns text for `run`, headed by comments with the rules' precision and recall.
    """
    _refuse(options, (*ABOUT_ROWS, "set", "functions", "aggregates", "distances"), "learn")
    settings = _take_settings(options, LEARN_SETTINGS)
    with prepare(options) as handle:
        handle.call(library.ensue_learn, settings)
        read_all(handle, named(events))
        return handle.text_from(library.ensue_conclude)


def _logs_in(events: Any) -> list[Any]:
    def is_log(item: Any) -> bool:
        return isinstance(item, (list, tuple, bytes)) or is_pandas(item) or is_table(item)

    if isinstance(events, (list, tuple)) and events and all(map(is_log, events)):
        return list(events)
    return [source for _, source in named(events)]


def mine(events: Any, **options: Any) -> dict[str, Any]:
    """Works out `trend` for each log, and combines them by the method `using`.

    A log is a file of a folder, or one of a list of paths, tables or lists of dicts; or a value of
    `by`, or a `window` of those. Returns what the command writes as JSON.
    """
    _refuse(options, (*ABOUT_ROWS, "type"), "mine")
    logs = [(None, log) for log in _logs_in(events)]
    # A key's log may span the inputs.
    shares = [logs] if options.get("by") is not None else [[log] for log in logs]
    settings = _take_settings(options, MINE_SETTINGS)
    with prepare(options) as miner:
        miner.call(library.ensue_mine, settings)
        for share in shares:
            with prepare(options) as reader:
                reader.call(library.ensue_mine_into, miner.pointer)
                read_all(reader, share)
        reference: dict[str, Any] = json.loads(miner.text_from(library.ensue_conclude))
        return reference
