"""Usage: record_checkpoints.py BINARY FOLDER

Fills FOLDER/stored with the checkpoints and rows of a release's BINARY, which has libensue.so
beside it. Fails if a rule gives the same rows without its state, since its sample proves nothing.
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

from checkpoint_library import Engine
from checkpoint_samples import Workplace, commands_of

NO_STATE = {".ensue": "FROM e WHERE FALSE",
            ".qlmxs": "return nothing select * from S where nothing"}


def idle_rules(path, rows, rows_without_state):
    """The printed rules whose rows are the same in both."""
    def of_rule(name, text):
        return re.findall(rf'(?m)^(?:{{"_rule":"|<row _rule=")?{name}\b.*', text)

    names = re.findall(r"(?m)^(?:return )?(\w+)(?: =| select|\[)", path.read_text())
    return [name for name in names if of_rule(name, rows) == of_rule(name, rows_without_state)]


def record_command(place, limit, rules, *arguments):
    """Returns the checkpoint, the rows before it, all rows, and all rows if the state is lost."""
    whole = place.run(rules, *arguments)
    place.cut_inputs()
    stop = ["--limit", limit, "--checkpoint", 0, "--threads", 1] if limit else []
    before = place.resume(rules, *arguments, *stop).stdout
    checkpoint = place.checkpoint.read_bytes()
    # Other rules take over the places in the inputs, and drop the rules' state.
    dropped = place.resume("-e", NO_STATE[Path(rules).suffix], *arguments)
    place.complete_inputs()
    forgetful = place.resume(rules, *arguments)
    if {whole.status, dropped.status, forgetful.status} - {0, 3}:
        sys.exit(whole.stderr + dropped.stderr + forgetful.stderr)
    return checkpoint, before, whole.stdout, forgetful.stdout


def record_library(library, release):
    engine = Engine(library, release)
    engine.feed_first_part()
    checkpoint, before = engine.save(), engine.rows
    fresh = Engine(library, release)
    fresh.feed_csv(fresh.second_file[:50])
    return (checkpoint, before.decode(), engine.feed_the_rest().decode(),
            (before + fresh.feed_the_rest()).decode())


def main(binary, release):
    limits = json.loads((release / "limits.json").read_text())
    lengths, faults = {}, []
    for name, arguments in (commands_of(release) | {"library": ["library.ensue"]}).items():
        with tempfile.TemporaryDirectory() as folder:
            checkpoint, before, rows, forgetful = (
                record_library(binary.with_name("libensue.so"), release) if name == "library"
                else record_command(Workplace(release, folder, binary), limits.get(name),
                                    *arguments))
        (release / "stored" / f"{name}.checkpoint").write_bytes(checkpoint)
        (release / "stored" / f"{name}.rows").write_bytes(rows.encode())
        lengths[name] = len(os.path.commonprefix([before.encode(), rows.encode()]))
        faults += (f"{name}: {rule} does not need its state"
                   for rule in idle_rules(release / "given" / arguments[0], rows, forgetful))
    (release / "stored/lengths.json").write_text(json.dumps(lengths, indent=0) + "\n")
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(*(Path(path).resolve() for path in sys.argv[1:])) if len(sys.argv) == 3
             else __doc__)
