"""A thousand rules that each look for a piece of text in command lines, against one such rule."""

import csv
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .build import Build
from .datasets import Dataset
from .jobs import Job
from .outcomes import Measurement
from .programs import Ensue, Program
from .rows import Row
from .targets import Time

RULES = 1000
MAX_SECONDS = 10
SUSPECT_SHARE = 0.01
START_MS = 1_699_920_000_000

# Ordinary arguments and needles have the same shapes, so that a search meets many near misses.
SHAPES = ("{}", " -{}", " /{}:", "\\{}.exe", "\\{}.dll", "Invoke-{}", "Get-{}", "{}.ps1",
          "\\Temp\\{}", "http://{}.")
PROGRAMS = (r"C:\Windows\System32\svchost.exe", r"C:\Windows\System32\cmd.exe /c",
            r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe -NoProfile",
            r'"C:\Program Files\Browser\Application\browser.exe" --type=renderer',
            r"C:\Windows\System32\rundll32.exe", r'"C:\Program Files\Git\cmd\git.exe"')


def _phrases(rng: random.Random, count: int) -> list[str]:
    def word() -> str:
        return "".join(rng.choice("bcdfghklmnprstvw") + rng.choice("aeiou")
                       for _ in range(rng.randint(3, 6))).capitalize()

    return [rng.choice(SHAPES).format(word()) for _ in range(count)]


SUSPECT = _phrases(random.Random(0), RULES)
NEEDLES = [phrase.lower() for phrase in SUSPECT]


class CommandLines(Dataset):
    def file(self, build: Build) -> Path:
        path = build.folder("data") / f"{self.generator}-{self.seed}-{self.rows}.csv"
        if not path.exists():
            partial = path.with_suffix(".partial")
            self._write(partial)
            partial.replace(path)
        return path

    def _write(self, path: Path) -> None:
        rng = random.Random(self.seed)
        ordinary = _phrases(rng, 20_000)
        with path.open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["ts", "host", "cmd"])
            for row in range(self.rows):
                words = rng.choices(ordinary, k=rng.randint(1, 6))
                if rng.random() < SUSPECT_SHARE:
                    words[rng.randrange(len(words))] = rng.choice(SUSPECT)
                writer.writerow([START_MS + row, f"pc-{rng.randrange(500)}",
                                 " ".join([rng.choice(PROGRAMS), *words])])


@dataclass(frozen=True)
class NeedleCount(Program):
    """For each of the first needles, the lines that hold it."""

    label = "reference"
    timed = False
    repeated = False
    needles: int

    def run(self, build: Build, file: Path) -> Measurement:
        width = min(map(len, NEEDLES))
        by_start = defaultdict(list)
        for needle in NEEDLES[:self.needles]:
            by_start[needle[:width]].append(needle)
        count = 0
        with file.open(newline="") as lines:
            for row in csv.DictReader(lines):
                line = row["cmd"].lower()
                starts = by_start.keys() & {line[i:i + width] for i in range(len(line))}
                count += sum(needle in line for start in starts for needle in by_start[start])
        return Measurement(count, 0, 0)


COMMANDS = CommandLines("commands", seed=1, rows=1_000_000)


def _rows(name: str, condition: str) -> tuple[Row, Row]:
    def ensue(count: int) -> Ensue:
        return Ensue("".join(f"FROM process WHERE {condition.format(needle)};\n"
                             for needle in NEEDLES[:count]))

    one = Job(ensue(1), COMMANDS)
    return (Row(f"text/{name}-1", one, Job(NeedleCount(1), COMMANDS)),
            Row(f"text/{name}-{RULES}", Job(ensue(RULES), COMMANDS, MAX_SECONDS),
                Job(NeedleCount(RULES), COMMANDS), (Time(4, "one rule's", one),)))


TEXT_ROWS = (*_rows("contains", "contains(lower(cmd), '{}')"), *_rows("ilike", "cmd ILIKE '%{}%'"))
