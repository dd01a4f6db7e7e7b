"""Learning on public maintenance data, which is not shipped: ENSUE_DATA names the folder above."""

import os
from pathlib import Path

from harness import on_any_threads
from histories import InFolder, rules_of


class Maintenance(InFolder):
    def test_two_errors_predict_a_failure(self):
        self.assertIn("ENSUE_DATA", set(os.environ), "set ENSUE_DATA to the data folder")
        data = Path(os.environ["ENSUE_DATA"], "maintenance").resolve()
        history = [f"error={data}/PdM_errors.csv", f"fail={data}/PdM_failures.csv", "--label",
                   "failure = 'comp2'", "--by", "machineID", "--lead", "1h", "--tolerance", "25h"]
        text = on_any_threads(self.ensue, "learn", *history).succeeded().stdout
        self.assertIn("errorID = 'error2'", rules_of(text))
        self.assertIn("errorID = 'error3'", rules_of(text))
        score = self.ensue("score", self.write("rules.ensue", text), *history).succeeded().rows[0]
        self.assertEqual(score["marks"], 259)
        self.assertGreaterEqual(score["f1"], 0.95)
