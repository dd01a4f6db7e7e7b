"""Runs the tests on all cores: those named, as unittest names them, or else every test_*.py."""

import io
import multiprocessing
import sys
import time
import unittest
from pathlib import Path


def cases_of(suite):
    for test in suite:
        yield from cases_of(test) if isinstance(test, unittest.TestSuite) else [test]


def run_case(number):
    report = io.StringIO()
    result = unittest.TextTestRunner(report).run(unittest.TestSuite([CASES[number]]))
    return "" if result.wasSuccessful() else report.getvalue()


def main():
    start = time.monotonic()
    failures = 0
    with multiprocessing.get_context("fork").Pool() as pool:
        for report in pool.imap_unordered(run_case, range(len(CASES))):
            failures += bool(report)
            print(f"\n{report}" if report else ".", end="", flush=True)
    print(f"\n{len(CASES)} tests, {failures} failed, in {time.monotonic() - start:.0f} s")
    return 1 if failures or not CASES else 0


NAMES = sys.argv[1:] or sorted(path.stem for path in Path(__file__).parent.glob("test_*.py"))
CASES = list(cases_of(unittest.defaultTestLoader.loadTestsFromNames(NAMES)))

if __name__ == "__main__":
    sys.exit(main())
