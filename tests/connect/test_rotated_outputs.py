"""-o and --rejects through rotation and crashes, and who may read them."""

import itertools
import os
import stat

import harness
from background import COPY, STEADY, Run
from rotating import Rotating, contents, lines, numbers_in

STATE = ("--state", "state")
SELDOM = (*STATE, "--checkpoint", "1h")


class Writing(Rotating):
    def reaches(self, run, name, number):
        path = self.folder / name
        run.until(lambda: path.exists() and number in numbers_in(path))

    def send(self, run, name, numbers):
        self.append("log", numbers)
        self.reaches(run, name, numbers[-1])

    def start(self, name, *options):
        self.append("log", "")
        return self.follow("-o", name, *options)

    def assert_holds(self, expected):
        self.assertEqual({name: numbers_in(self.folder / name) for name in expected}, expected)


class Rotation(Writing):
    def test_rows_go_to_the_new_file_under_its_header(self):
        def create(name, new_name):
            self.rename(name, new_name)
            self.append(name, "")
        for rotate, name in itertools.product([self.rename, create, self.copytruncate],
                                              ["out.jsonl", "out.csv"]):
            self.setUp()
            run = self.start(name)
            for n in range(2):
                self.send(run, name, [n])
                rotate(name, f"{name}.{2 - n}")
            self.send(run, name, [2])
            self.assertEqual(run.stop().succeeded().stderr, "")
            names = f"{name}.2", f"{name}.1", name
            self.assert_holds({each: [n] for n, each in enumerate(names)})
            self.assertEqual(len({contents(self.folder / each)[:-3] for each in names}), 1)

    def test_rejects_and_a_pipe_that_is_not_live(self):
        run = Run(self, COPY, "-o", "out", "--rejects", "bad")
        for n in range(2):
            run.process.stdin.write((lines([n]) + f"junk {n}\n" + lines([n + 7])).encode())
            run.process.stdin.flush()
            self.reaches(run, "out", n + 7)
            run.until(lambda: f"junk {n}" in contents(self.folder / "bad"))
            for name in ("out", "bad") if n == 0 else ():
                self.rename(name, f"{name}.1")
                self.append(name, "")
        self.assertEqual(run.end().status, 3)
        self.assert_holds({"out.1": [0, 7], "out": [1, 8]})
        self.assertNotIn("junk 0", contents(self.folder / "bad"))

    def test_a_rotated_file_is_not_emptied_by_the_first_row(self):
        self.append("out", [99])
        self.append("log", lines([5]) + "junk\n")
        run = Run(self, "FROM e WHERE n = 0 SELECT n", "e=log", "--follow", *STEADY, "-o", "out")
        run.said("set aside")
        self.rename("out", "out.1")
        self.send(run, "out", [0])
        self.assert_holds({"out.1": [99], "out": [0]})

    def test_rows_between_the_copy_and_the_truncation_are_written_again(self):
        for name, end, packs in itertools.product(["out", "out.csv"], ["", "kill", "saved"],
                                                  [False, True]):
            with self.subTest(name=name, end=end, packs=packs):
                self.setUp()
                options = (*STATE, "--checkpoint", "0") if end == "saved" else SELDOM
                run = self.start(name, *options)
                self.send(run, name, [0, 1])
                self.copy(name, f"{name}.1")
                self.send(run, name, [2, 3])
                if end == "saved":
                    checkpoint = self.folder / "state/checkpoint"
                    row = contents(self.folder / name)[-9:].encode().hex().encode()
                    run.until(lambda: row in checkpoint.read_bytes())
                run.kill() if end else self.pause(run)
                self.truncate(name)
                if packs:
                    self.compress(f"{name}.1")
                run = self.start(name, *options) if end else self.go_on(run) or run
                self.reaches(run, name, 3)
                self.send(run, name, [4])
                self.assertEqual(run.stop().succeeded().stderr, "")
                self.assert_holds({f"{name}.1" + ".gz" * packs: [0, 1], name: [2, 3, 4]})

    def test_a_copy_in_a_subfolder_for_old_logs(self):
        (self.folder / "archive").mkdir()
        run = self.start("out", *STATE, "--checkpoint", "0")
        self.send(run, "out", [0])
        self.copy("out", "archive/out.1")
        self.send(run, "out", [1])
        self.truncate("out")
        self.send(run, "out", [2])
        self.assert_holds({"archive/out.1": [0], "out": [1, 2]})

    def test_a_stop_waits_for_the_truncation(self):
        run = self.start("out")
        self.send(run, "out", [0])
        self.copy("out", "out.1")
        self.send(run, "out", [1])
        run.process.terminate()
        self.truncate("out")
        run.wait().succeeded()
        self.assert_holds({"out.1": [0], "out": [1]})

    def test_rows_that_were_rotated_after_the_checkpoint_are_not_repeated(self):
        for rotate, name in itertools.product([self.rename, self.copytruncate], ["out", "out.csv"]):
            self.setUp()
            run = self.start(name, *SELDOM)
            for n in range(2):
                self.send(run, name, [n, n, n + 7])
                rotate(name, f"{name}.{2 - n}")
            self.send(run, name, [2])
            run.kill()
            self.compress(f"{name}.2")
            self.append(name, "half a ro")
            run = self.start(name, *SELDOM)
            self.send(run, name, [0, 3])
            self.assertEqual(run.stop().succeeded().stderr, "")
            self.assert_holds({f"{name}.2.gz": [0, 0, 7], f"{name}.1": [1, 1, 8], name: [2, 0, 3]})
            self.assertNotIn("half", contents(self.folder / name))

    def test_a_truncation_with_no_copy_does_not_block_the_restart(self):
        run = self.start("out", *STATE)
        self.send(run, "out", [0])
        run.stop().succeeded()
        run = self.start("out", *SELDOM)
        self.send(run, "out", [1])
        self.pause(run)
        self.truncate("out")
        self.go_on(run)
        self.send(run, "out", [2])
        run.kill()
        run = self.start("out", *STATE)
        self.send(run, "out", [3])
        run.stop().succeeded()
        self.assertEqual([n for n in numbers_in(self.folder / "out") if n != 1], [2, 3])

    def test_other_columns_once_the_file_has_been_rotated(self):
        self.append("log", [0])
        options = "e=log", *STATE, *STEADY, "-o", "out.csv"
        Run(self, COPY, *options).wait().succeeded()
        self.rename("out.csv", "out.csv.1")
        self.append("log", [1])
        Run(self, "copy = FROM e SELECT n AS m", *options).wait().succeeded()
        self.assertRegex(contents(self.folder / "out.csv"), r"^.*,m\n.*,1\n$")


class FreshState(Writing):
    def test_the_rows_of_an_earlier_run_stay(self):
        for name in "out", "out.csv":
            self.setUp()
            self.append("first", [99])
            Run(self, COPY, "e=first", "-o", name).wait().succeeded()
            earlier = contents(self.folder / name)
            run = self.start(name, *SELDOM)
            self.send(run, name, [0])
            self.assertIn("is not empty, so new rows go after what it holds", run.stderr)
            run.kill()
            run = self.start(name, *SELDOM)
            self.send(run, name, [1])
            run.stop().succeeded()
            self.assert_holds({name: [99, 0, 1]})
            self.assertEqual(contents(self.folder / name).count("\n"), earlier.count("\n") + 2)

    def test_the_same_run_again_adds_only_what_is_new(self):
        for name in "out", "out.csv":
            self.setUp()
            self.append("log", range(30000))
            options = "e=log", "-o", name, "--checkpoint", "0", *STEADY
            Run(self, COPY, *options, "--state", "first").wait().succeeded()
            self.append("log", [0])
            Run(self, COPY, *options, *STATE, "--limit", "20000").wait().succeeded()
            Run(self, COPY, *options, *STATE).wait().succeeded()
            self.assertTrue(numbers_in(self.folder / name) == [*range(30000), 0])


class Privacy(Writing):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))

    def mode(self, name):
        return stat.S_IMODE((self.folder / name).stat().st_mode)

    def test_rejects_are_no_more_readable_than_any_input(self):
        for command, (modes, expected), is_there in itertools.product(
                [("run", "-e", COPY), ("mine", "--trend", "avg(n)", "--using", "mean")],
                [([0o644], 0o644), ([0o644, 0o640], 0o640), ([0o600, 0o644], 0o600)],
                [False, True]):
            self.setUp()
            for i, mode in enumerate(modes):
                self.append(f"{i}.jsonl", lines([1, 2]) + "junk\n")
                os.chmod(self.folder / f"{i}.jsonl", mode)
            if is_there:
                self.append("bad", "old\n")
            harness.ensue(*command, *(f"e={i}.jsonl" for i in range(len(modes))),
                          "--rejects", "bad", cwd=self.folder)
            self.assertIn("junk", contents(self.folder / "bad"))
            self.assertEqual(self.mode("bad"), expected, (command, modes))

    def test_rejects_of_a_pipe_are_private(self):
        Run(self, COPY, "--rejects", "bad").end()
        self.assertEqual(self.mode("bad"), 0o600)

    def test_rejects_stay_private_through_rotation_and_so_is_the_state(self):
        self.append("log", lines([0]) + "junk 1\n")
        os.chmod(self.folder / "log", 0o600)
        (self.folder / "state").mkdir(0o755)
        run = self.follow("--rejects", "bad", *STATE)
        run.said("set aside")
        self.pause(run)
        self.rename("bad", "bad.1")
        self.append("bad", "")
        self.go_on(run)
        self.append("log", "junk 2\n")
        run.until(lambda: "junk 2" in contents(self.folder / "bad"))
        run.stop()
        names = ["bad", "bad.1", *(f"state/{name}" for name in os.listdir(self.folder / "state"))]
        self.assertEqual({self.mode(name) for name in names}, {0o600})
