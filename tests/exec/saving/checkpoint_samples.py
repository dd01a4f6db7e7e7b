"""Runs the samples of a release's checkpoints, with any build. Their README says what they are."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import HANG_SECONDS, Result

FOLDERS = sorted(Path(__file__).resolve().parents[2].glob("samples/checkpoint-*"))


def commands_of(release):
    """Maps each sample's name to the arguments of `ensue run`."""
    lines = (release / "commands.txt").read_text().splitlines()
    return {name: arguments for name, *arguments in map(shlex.split, lines)}


class Workplace:
    """A scratch folder with a release's rules and inputs."""

    def __init__(self, release, folder, binary):
        self.release, self.folder, self.binary = release, Path(folder), binary
        self.rows = self.folder / "rows"
        self.checkpoint = self.folder / "state" / "checkpoint"
        self.complete_inputs()

    def complete_inputs(self):
        # Written in place, as a file that grows is.
        shutil.copytree(self.release / "given", self.folder, dirs_exist_ok=True)

    def cut_inputs(self):
        for name, length in json.loads((self.release / "cuts.json").read_text()).items():
            with open(self.folder / name, "r+b") as file:
                file.truncate(length)

    def put_state(self, checkpoint, rows):
        shutil.rmtree(self.checkpoint.parent, ignore_errors=True)
        self.checkpoint.parent.mkdir()
        self.checkpoint.write_bytes(checkpoint)
        self.rows.write_bytes(rows)

    def run(self, *arguments):
        """The result's `stdout` is all of the output file."""
        done = subprocess.run([self.binary, "run", *map(str, arguments), "-o", self.rows.name],
                              cwd=self.folder, capture_output=True, text=True, timeout=HANG_SECONDS)
        rows = self.rows.read_bytes() if self.rows.exists() else b""
        return Result(done.returncode, rows.decode(), done.stderr)

    def resume(self, *arguments):
        return self.run(*arguments, "--state", self.checkpoint.parent.name)
