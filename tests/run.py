"""Runs tests on all cores. A module is known by its bare name, in whichever folder it lies."""

import argparse
import fnmatch
import io
import multiprocessing
import sys
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = []


def find_modules():
    """Makes each module importable, and returns their names. Packages need no such help."""
    modules = {}
    for path in sorted(HERE.glob("*/**/*.py")):
        if path.name != "run.py" and not path.with_name("__init__.py").exists():
            if modules.setdefault(path.stem, path) != path:
                sys.exit(f"{path} has the name of {modules[path.stem]}")
    sys.path[1:1] = sorted({str(path.parent) for path in modules.values()})
    return sorted(modules)


def cases_of(suite):
    for test in suite:
        yield from cases_of(test) if isinstance(test, unittest.TestSuite) else [test]


def run_cases(numbers):
    """The report on those that failed."""
    report = io.StringIO()
    suite = unittest.TestSuite(CASES[number] for number in numbers)
    result = unittest.TextTestRunner(report).run(suite)
    return "" if result.wasSuccessful() else report.getvalue()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["test_*"],
                        help="such as test_inputs, test_inputs.Class.test_x or 'data_*'")
    parser.add_argument("--jobs", type=int, help="with 1, tests share the fixtures of their class")
    options = parser.parse_args()
    modules = find_modules()
    names = [found for name in options.names for found in fnmatch.filter(modules, name) or [name]]
    suite = unittest.defaultTestLoader.loadTestsFromNames(names)
    if options.jobs == 1:
        return 0 if unittest.TextTestRunner(verbosity=2).run(suite).wasSuccessful() else 1
    CASES.extend(cases_of(suite))
    start = time.monotonic()
    failures = 0
    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        for report in pool.imap_unordered(run_cases, ([number] for number in range(len(CASES)))):
            failures += bool(report)
            print(f"\n{report}" if report else ".", end="", flush=True)
    print(f"\n{len(CASES)} tests, {failures} failed, in {time.monotonic() - start:.0f} s")
    return 1 if failures or not CASES else 0


if __name__ == "__main__":
    sys.exit(main())
