"""Seeded input files, generated on first use."""

import gzip
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .build import Build
from .outcomes import Failed


@dataclass(frozen=True)
class Dataset:
    """The arguments of a generator. With fewer rows it gives a prefix of the same file."""

    generator: str
    seed: int
    rows: int
    options: tuple[str, ...] = ()

    def file(self, build: Build) -> Path:
        arguments = [str(self.seed), str(self.rows), *self.options]
        suffix = next((f".{form}" for form in ("jsonl", "xml") if form in self.options), ".csv")
        path = build.folder("data") / ("-".join([self.generator, *arguments]) + suffix)
        if not path.exists():
            _generate([build.program(f"bench/generate-{self.generator}"), *arguments], path)
        return path


@dataclass(frozen=True)
class GzipFolder(Dataset):
    """The generator's CSV, divided among many compressed files."""

    files: int = 1
    overlapping: bool = False  # each file spans the whole time, instead of following the last

    def file(self, build: Build) -> Path:
        source = super().file(build)
        order = "overlapping" if self.overlapping else "consecutive"
        folder = source.with_name(f"{source.stem}-{self.files}-{order}")
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            header, *rows = source.read_bytes().splitlines(keepends=True)
            for number in range(self.files):
                start, end = (len(rows) * each // self.files for each in (number, number + 1))
                own = rows[number::self.files] if self.overlapping else rows[start:end]
                packed = gzip.compress(header + b"".join(own), mtime=0)
                (partial / f"{number:05}.csv.gz").write_bytes(packed)
            partial.rename(folder)
        return folder


def _generate(command: list[str], path: Path) -> None:
    # Renamed when whole, so that an interrupted run leaves no short file to be reused.
    partial = path.with_suffix(".partial")
    with partial.open("wb") as output:
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        partial.unlink()
        raise Failed(f"cannot generate {path}: {done.stderr.strip()}")
    partial.replace(path)
