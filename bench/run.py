#!/usr/bin/env python3
"""Times ensue, the yardsticks and the installed peers, and checks that their answers agree.

Peers are found on PATH, or through DUCKDB (the command), FLINK_LIB (a folder of jars) and
POLARS_PYTHON (an interpreter). The status is 1 if a rule is refused, a program fails or an
answer is wrong. A missed target leaves it 0, because times depend on the machine.
"""

import argparse
import sys
from pathlib import Path

from suite import everyday, report
from suite.build import Build
from suite.checks import CHECKS, TIMES, time_ratio
from suite.jobs import Results, in_turns
from suite.outcomes import Measurement, NoMeasurement
from suite.rows import Entry, Row, entries, verdicts
from suite.targets import Verdict, speed_ratio
from suite.workloads import ROWS

MAX_SLOWDOWN = 1.1


def parse_arguments() -> argparse.Namespace:
    workloads = list(dict.fromkeys([*(row.workload for row in ROWS), *CHECKS]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"any of {', '.join(workloads)}, or one variant such as "
                             "kiting/paths (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR",
                        help="the build folder (default: build)")
    parser.add_argument("--runs", type=int, default=5, metavar="N",
                        help="runs of each program (default: 5)")
    parser.add_argument("--events", type=int, metavar="N",
                        help="cut each row's input to N events, for a quick trial")
    parser.add_argument("--command", type=Path, metavar="BINARY",
                        help="the ensue to time (default: the build's)")
    parser.add_argument("--previous", type=Path, metavar="BINARY",
                        help="another ensue, such as the last release, to time beside it")
    parser.add_argument("--no-peers", action="store_true", help="leave out the other engines")
    arguments = parser.parse_intermixed_args()
    for name in arguments.rows:
        if name not in workloads and all(name != row.name for row in ROWS):
            parser.error(f"no row '{name}': choose from {', '.join(workloads)}")
    if arguments.runs < 1 or (arguments.events is not None and arguments.events < 1):
        parser.error("--runs and --events must be at least 1")
    if not (arguments.build / "bench" / "measure").is_file():
        parser.error(f"{arguments.build} has no benchmark programs: build the project first")
    return arguments


def judge_slowdown(ratio: float | None) -> Verdict | None:
    verdict = None if ratio is None else Verdict(f"{ratio:.2f}x", ratio <= MAX_SLOWDOWN)
    print(report.verdict_line(f"time <= {MAX_SLOWDOWN}x previous", verdict), flush=True)
    return verdict


def compare(row: Row, results: Results, previous: Results) -> Verdict | None:
    """Prints the other binary's line. That it cannot run a row is no fault of this one."""
    ours, theirs = results.of(row.ensue), previous.of(row.ensue)
    entry = Entry(row.ensue, theirs, None)
    print(report.entry_line(entry, results.size_of(row.ensue.data), "previous"))
    if isinstance(ours, Measurement) and isinstance(theirs, Measurement):
        return judge_slowdown(speed_ratio(theirs, ours))
    return judge_slowdown(None)


def run_all(rows: list[Row], checks: list[str], build: Build, results: Results,
            previous: Results | None) -> bool:
    """Prints each line as soon as it is known. True if every answer came and was right."""
    judged: list[Verdict | None] = []
    broken: list[str] = []
    for row in rows:
        print(row.name, flush=True)
        if previous:
            in_turns(results.measure(row.ensue), previous.measure(row.ensue))
        for entry in entries(row, results):
            print(report.entry_line(entry, results.size_of(row.ensue.data)), flush=True)
            if not entry.sound and row.name not in broken:
                broken.append(row.name)
        if previous:
            judged.append(compare(row, results, previous))
        for target, verdict in verdicts(row, results):
            print(report.verdict_line(target.describe(), verdict), flush=True)
            judged.append(verdict)
        print()
    for name in checks:
        print(name, flush=True)
        try:
            for words, verdict in CHECKS[name](build, results):
                print(report.verdict_line(words, verdict), flush=True)
                judged.append(verdict)
            if previous and name in TIMES:
                judged.append(judge_slowdown(time_ratio(name, results, previous)))
        except NoMeasurement as reason:
            print(f"  {type(reason).__name__.lower()}: {reason}")
            broken.append(name)
        print()
    print(report.summary(judged, broken))
    return not broken


def main() -> int:
    arguments = parse_arguments()
    wanted = set(arguments.rows)
    rows = [row.without_peers() if arguments.no_peers else row
            for row in ROWS if not wanted or wanted & {row.name, row.workload}]
    print(report.header(arguments.runs))
    checks = [name for name in CHECKS if not wanted or name in wanted]
    if arguments.no_peers:
        checks = [name for name in checks if name != everyday.WORKLOAD]
    build, other = (Build(arguments.build.resolve(), command and command.resolve())
                    for command in (arguments.command, arguments.previous))
    results = Results(build, arguments.runs, arguments.events)
    previous = Results(other, arguments.runs, arguments.events) if arguments.previous else None
    return 0 if run_all(rows, checks, build, results, previous) else 1


if __name__ == "__main__":
    sys.exit(main())
