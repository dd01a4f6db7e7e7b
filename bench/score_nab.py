#!/usr/bin/env python3
"""Prints the standard score of the Numenta Anomaly Benchmark (NAB) for a rule file.

FOLDER holds CSV series with the columns timestamp and value, and windows.json, which maps each
series to its anomalies' [start, end] times. Every row that the rules print is an alert.
A perfect detector scores 100, and one that never alerts scores 0.
"""

import argparse
import csv
import json
import math
import subprocess
import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

PROBATION_PERCENT = 15
LONGEST_PROBATION = 750
FALSE_ALERT_WEIGHT = 0.11


@dataclass(frozen=True, order=True)
class Window:
    """The first and last row of an anomaly."""

    left: int
    right: int


@dataclass(frozen=True)
class Tally:
    windows: int = 0
    found: int = 0
    false_alerts: int = 0
    total: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.windows + other.windows, self.found + other.found,
                     self.false_alerts + other.false_alerts, self.total + other.total)


def sigmoid(position: float) -> float:
    return -1 if position > 3 else 2 / (1 + math.exp(5 * position)) - 1


def reward(alert: int, window: Window) -> float:
    return sigmoid(-(window.right - alert + 1) / (window.right - window.left + 1)) / sigmoid(-1)


def penalty(alert: int, windows: list[Window]) -> float:
    """Negative, and milder just after a window."""
    before = max((window for window in windows if window.right < alert), default=None)
    if before is None or before.right == before.left:
        return -FALSE_ALERT_WEIGHT
    return FALSE_ALERT_WEIGHT * sigmoid((alert - before.right) / (before.right - before.left))


def score_series(rows: int, windows: list[Window], alerts: set[int]) -> Tally:
    probation = min(rows * PROBATION_PERCENT // 100, LONGEST_PROBATION)
    counted = {alert for alert in alerts if alert >= probation}
    false_alerts = set(counted)
    rewards = []
    for window in windows:
        inside = {alert for alert in counted if window.left <= alert <= window.right}
        false_alerts -= inside
        if inside:
            rewards.append(reward(min(inside), window))
    missed = len(windows) - len(rewards)
    total = math.fsum([*rewards, -missed, *(penalty(alert, windows) for alert in false_alerts)])
    return Tally(len(windows), len(rewards), len(false_alerts), total)


def parse_time(text: str) -> datetime:
    time = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


def read_times(series: Path) -> list[datetime]:
    with series.open(newline="") as file:
        return [parse_time(row["timestamp"]) for row in csv.DictReader(file)]


def locate_window(times: list[datetime], start: str, end: str) -> Window:
    window = Window(bisect_left(times, parse_time(start)), bisect_right(times, parse_time(end)) - 1)
    if window.left > window.right:
        raise ValueError(f"no row lies in the window from {start} to {end}")
    return window


def locate_alerts(times: list[datetime], output: str) -> set[int]:
    """An alert belongs to the first row at or after its time, when it could first be known.

    Where rows share a time, a rule's alerts at that time take those rows in turn.
    """
    alerts = set()
    seen: Counter[tuple[str, datetime]] = Counter()
    for row in map(json.loads, output.splitlines()):
        time = parse_time(row["_time"])
        first = min(bisect_left(times, time), len(times) - 1)
        last = max(first, bisect_right(times, time) - 1)
        alerts.add(min(first + seen[row["_rule"], time], last))
        seen[row["_rule"], time] += 1
    return alerts


def score_file(command: list[str], series: Path, anomalies: list[list[str]]) -> Tally:
    times = sorted(read_times(series))
    done = subprocess.run([*command, str(series), "--to", "jsonl"],
                          stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise ValueError(f"ensue ended with status {done.returncode}")
    windows = [locate_window(times, start, end) for start, end in anomalies]
    return score_series(len(times), windows, locate_alerts(times, done.stdout))


def table_line(name: str, tally: Tally) -> str:
    return f"{tally.windows:7}{tally.found:7}{tally.false_alerts:14}{tally.total:9.2f}  {name}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", type=Path, metavar="RULES")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR",
                        help="the folder that holds ensue (default: build)")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE",
                        help="override a constant of the rules")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    command = [str(arguments.build.resolve() / "ensue"), "run", str(arguments.rules),
               *(f"--set={setting}" for setting in arguments.set)]
    path = arguments.folder / "windows.json"
    overall = Tally()
    try:
        anomalies = json.loads(path.read_text())
        if not isinstance(anomalies, dict) or not any(anomalies.values()):
            raise ValueError("no series has a window, so there is no score")
        print("windows  found  false alerts    total  series")
        for name in sorted(anomalies):
            path = arguments.folder / name
            tally = score_file(command, path, anomalies[name])
            print(table_line(name, tally))
            overall += tally
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    except KeyError as error:
        sys.exit(f"{path}: the field {error} is missing")
    except ValueError as error:
        sys.exit(f"{path}: {error}")
    print(table_line("all", overall))
    print(f"\nNAB standard score: {50 + 50 * overall.total / overall.windows:.1f}")


if __name__ == "__main__":
    main()
