"""How to find and run the other engines."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import process, written
from .build import SOURCES, Build
from .outcomes import Measurement, Skipped
from .programs import Program

PEERS = SOURCES / "peers"


def _not_installed(package: str, variable: str, place: str) -> Skipped:
    return Skipped(f"run `micromamba create -p DIR -c conda-forge {package}` "
                   f"and set {variable}=DIR/{place}")


def _duckdb() -> list[str]:
    duckdb = shutil.which(os.environ.get("DUCKDB", "duckdb"))
    if not duckdb:
        raise _not_installed("duckdb-cli=1.5.1", "DUCKDB", "bin/duckdb")
    # An empty -init keeps the user's ~/.duckdbrc from changing the output.
    return [duckdb, "-init", os.devnull]


@dataclass(frozen=True)
class DuckDB(Program):
    label = "DuckDB"
    script: str

    def run(self, build: Build, file: Path) -> Measurement:
        command = [*_duckdb(), "-csv", "-noheader", "-f", str(PEERS / self.script)]
        return process.run(build, command, environment={"TICKS": str(file)}).with_printed_answer()


@dataclass(frozen=True)
class DuckDBWriting(Program):
    """Writes the rows of a query to a file. The query reads the table `web`."""

    label = "DuckDB"
    query: str

    def run(self, build: Build, file: Path) -> Measurement:
        view = (PEERS / f"duckdb_web_{file.suffix[1:]}.sql").read_text()

        def write(rows: Path) -> process.Finished:
            target = str(rows).replace("'", "''")
            command = [*_duckdb(), "-bail", "-c",
                       f"{view} COPY ({self.query}) TO '{target}' (FORMAT json)"]
            return process.run(build, command, environment={"WEB": str(file)}).succeeded()

        return written.measure(build, write)


@dataclass(frozen=True)
class Polars(Program):
    label = "Polars"
    script: str

    def run(self, build: Build, file: Path) -> Measurement:
        python = shutil.which(os.environ.get("POLARS_PYTHON", "python3"))
        if not python or process.run(build, [python, "-c", "import polars"]).status != 0:
            raise _not_installed("polars", "POLARS_PYTHON", "bin/python")
        done = process.run(build, [python, str(PEERS / self.script), str(file)],
                           environment={"POLARS_MAX_THREADS": "1"})
        return done.with_printed_answer()


@dataclass(frozen=True)
class Flink(Program):
    label = "Flink"
    repeated = False
    note = "one pass, after a warm-up"
    workload: str

    def run(self, build: Build, file: Path) -> Measurement:
        jars = os.pathsep.join(_flink_jars())
        java, javac = shutil.which("java"), shutil.which("javac")
        if not java or not javac:
            raise Skipped("run `micromamba create -p DIR -c conda-forge openjdk=17` "
                          "and add DIR/bin to PATH")
        classes = str(build.folder("flink"))
        process.run(build, [javac, "-proc:none", "-cp", jars, "-d", classes,
                            str(PEERS / "FlinkPeer.java")]).succeeded()
        done = process.run(build, [java, "-cp", classes + os.pathsep + jars, "FlinkPeer",
                                   self.workload, str(file)]).succeeded()
        try:
            count, seconds = done.stdout.split()[-2:]
            return Measurement(int(count), float(seconds), done.peak_bytes)
        except ValueError:
            raise done.unreadable() from None


@dataclass(frozen=True)
class Sax(Program):
    label = "libxml2"

    def run(self, build: Build, file: Path) -> Measurement:
        command = [build.program("bench/peer-sax"), str(file)]
        return process.run(build, command).with_printed_answer()


def _flink_jars() -> list[str]:
    folder = os.environ.get("FLINK_LIB")
    if not folder and (launcher := shutil.which("flink")):
        folder = str(Path(launcher).resolve().parent.parent / "lib")
    jars = sorted(Path(folder).glob("*.jar")) if folder else []
    if not jars:
        raise _not_installed("--no-deps apache-flink-libraries=2.2.0", "FLINK_LIB", "pyflink/lib")
    return [str(jar) for jar in jars]
