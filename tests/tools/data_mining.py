"""The detector on NAB's series, which are not shipped: ENSUE_DATA names the folder above them."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import harness
from harness import ROOT


class Detector(unittest.TestCase):
    def test_nab_score(self):
        self.assertIn("ENSUE_DATA", set(os.environ), "set ENSUE_DATA to the data folder")
        done = subprocess.run(
            [sys.executable, ROOT / "bench/score_nab.py", ROOT / "examples/anomaly.ensue",
             Path(os.environ["ENSUE_DATA"], "nab"), "--build", Path(harness.COMMAND).parent],
            capture_output=True, text=True, timeout=harness.HANG_SECONDS)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreaterEqual(float(done.stdout.split()[-1]), 62, done.stdout)
