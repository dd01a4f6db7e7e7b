"""Runs the small commands in commands/, each in an empty folder. Blank lines part the cases.

    # a title
    $ a shell command, which may go on
    > in more lines
    {"x": 1}      a row that it must print, with at least these fields
    any order     the rows may come in any order
    status 3      its exit status, if that is not 0
    says TEXT     standard error has this
"""

import json
import os
import subprocess

import harness
from harness import ROOT


def has_all_of(row, expected):
    if isinstance(expected, dict) and isinstance(row, dict):
        return all(has_all_of(row.get(name), value) for name, value in expected.items())
    return harness.close(row, expected)


class Commands(harness.WithFolder):
    def check(self, lines):
        def marked(*marks):
            return [line.removeprefix(mark) for line in lines for mark in marks
                    if line.startswith(mark)]

        script = 'ensue() { "$ENSUE" "$@"; }\n' + "\n".join(marked("$ ", "> "))
        done = subprocess.run(["bash", "-c", script], cwd=self.folder, input="", text=True,
                              env=os.environ | {"ENSUE": harness.COMMAND}, capture_output=True,
                              timeout=harness.HANG_SECONDS)
        self.assertEqual(done.returncode, int(*marked("status ")), done.stderr)
        for text in marked("says "):
            self.assertIn(text, done.stderr)
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        for expected in (json.loads(line) for line in lines if line.startswith("{")):
            candidates = rows if "any order" in lines else rows[:1]
            fitting = [row for row in candidates if has_all_of(row, expected)]
            self.assertTrue(fitting, f"no row has {expected}:\n{done.stdout}{done.stderr}")
            rows.remove(fitting[0])
        self.assertEqual(rows, [])


for path in sorted((ROOT / "tests/commands").glob("*.txt")):
    for case in path.read_text().strip().split("\n\n"):
        title, *body = case.splitlines()
        name = "_".join(["test", path.stem, *title.replace(".", "").split()[1:]])
        assert title.startswith("# ") and not hasattr(Commands, name), title
        setattr(Commands, name, lambda self, body=body: self.check(body))
