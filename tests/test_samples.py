"""Checkpoints that a release took in mid-stream open whole, and the runs end as they would have."""

import json
import unittest
from pathlib import Path

import harness
from checkpoint_library import Engine
from checkpoint_samples import FOLDERS, Workplace, commands_of

LIBRARY = Path(harness.COMMAND).with_name("libensue.so")
# A fresh run aligns these samples' windows in another way than the release did.
REALIGNED = ("week", "eight-hours")


def stored(release, name):
    """The checkpoint, the rows that had been written when it was taken, and all rows."""
    length = json.loads((release / "stored/lengths.json").read_text())[name]
    rows = (release / "stored" / f"{name}.rows").read_bytes()
    return (release / "stored" / f"{name}.checkpoint").read_bytes(), rows[:length], rows


class Checkpoints(harness.WithFolder):
    def check_command(self, release, name, arguments):
        checkpoint, before, rows = stored(release, name)
        place = Workplace(release, self.folder, harness.COMMAND)
        whole = place.run(*arguments)
        if name not in REALIGNED:
            self.assertEqual(whole.stdout, rows.decode(), whole.stderr)
        for threads in harness.THREADS[:2]:
            place.put_state(checkpoint, before)
            resumed = place.resume(*arguments, *threads)
            # A rule that is not kept, or a checkpoint that is passed over, draws a message.
            self.assertEqual(set(resumed.stderr.splitlines()) - set(whole.stderr.splitlines()),
                             set())
            self.assertEqual(resumed.status, whole.status)
            self.assertEqual(resumed.stdout, rows.decode())

    def check_library(self, release):
        if harness.is_sanitized(LIBRARY):
            self.skipTest("an interpreter without the sanitizers cannot load this library")
        checkpoint, before, rows = stored(release, "library")
        whole = Engine(LIBRARY, release)
        whole.feed_first_part()
        self.assertEqual(whole.feed_the_rest().decode(), rows.decode())
        resumed = Engine(LIBRARY, release)
        self.assertIsNone(resumed.restore(checkpoint))
        self.assertEqual((before + resumed.feed_the_rest()).decode(), rows.decode())


def add_test(name, check, release, *arguments):
    setattr(Checkpoints, f"test_{release.name}_{name}".replace("-", "_"),
            lambda self: check(self, release, *arguments))


for folder in FOLDERS:
    add_test("library", Checkpoints.check_library, folder)
    for sample, command in commands_of(folder).items():
        add_test(sample, Checkpoints.check_command, folder, sample, command)

if __name__ == "__main__":
    unittest.main()
