"""--rejects has the same bytes however the input is cut into reads, runs and checkpoints."""

import json
import random

import harness

RULES = "FROM e BY k SELECT sum(v) OVER 3 EVENTS AS s"


def records(rng, count, start=0):
    """Some are malformed, some have no time, and some come too late for the rule."""
    for n in range(start, start + count):
        time = 1000 + 10 * n
        yield rng.choice([f"{time},a,1"] * 4 + [f"{time - 35},a,1", "never,a,1", "1,2,3,4"]) + "\n"


class Order(harness.WithFolder):
    def test_any_cut_of_one_input(self):
        path = self.folder / "in.csv"
        path.write_text("ts,k,v\n990,a,1\n" + "".join(records(random.Random(1), 60)))
        for lateness in "0", "12s":
            text = harness.cut_everywhere(RULES, path, f"lateness={lateness}")
            rejects = [row for row in map(json.loads, text.splitlines()) if "cause" in row]
            self.assertEqual(len({(row["cause"][:8], "rule" in row) for row in rejects}), 3)
            if lateness == "0":
                lines = [row["line"] for row in rejects]
                self.assertEqual(lines, sorted(lines))

    def test_several_inputs_read_in_other_pieces(self):
        """Blanks move the ends of the reads, and a checkpoint is taken at each."""
        found = set()
        for padding in 0, 700, 1100:
            for seed, name in enumerate(["a.jsonl", "b.jsonl"]):
                rng = random.Random(seed)
                lines = [json.dumps({"ts": rng.choice([n * 10 + seed] * 4 + [n * 10 - 35, "never"])
                                     if n > 10 else n * 10, "k": name, "v": 1}) for n in range(600)]
                (self.folder / name).write_text("".join(" " * padding + f"{x}\n" for x in lines))
            result = harness.ensue("run", "-e", RULES, "e=a.jsonl", "e=b.jsonl", "--lateness", "0",
                                   "--count", "--rejects", f"{padding}.rejects", "--checkpoint",
                                   "0", "--state", f"state{padding}", cwd=self.folder)
            self.assertEqual(result.status, 3, result.stderr)
            rejects = (self.folder / f"{padding}.rejects").read_text().splitlines()
            found.add(tuple((row["source"], row["line"]) for row in map(json.loads, rejects)))
        self.assertEqual(len(found), 1)
        self.assertGreater(len(found.pop()), 300)
