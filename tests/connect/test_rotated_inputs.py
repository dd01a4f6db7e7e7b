"""--follow through each way of rotating a log, while ensue runs, is behind or is stopped."""

import itertools
import lzma
import os
import shutil

from background import COPY, STEADY, Run
from rotating import Rotating, lines

STATE = ("--state", "state")


class Away(Rotating):
    """Something happens to the log while ensue is paused, and again while it is stopped."""

    def check(self, happen, expected, before=range(3), messages=None, log="log", prepare=None):
        for is_stopped in False, True:
            with self.subTest(is_stopped=is_stopped):
                self.setUp()
                if prepare:
                    prepare()
                self.append(log, before)
                known = [] if isinstance(before, str) else list(before)
                run = self.follow(*STATE, log=log).printed(len(known))
                run.until((self.folder / "state/checkpoint").exists)
                if is_stopped:
                    self.assert_numbers(run.stop(), known)
                    happen()
                    run, known = self.follow(*STATE, log=log), []
                else:
                    self.pause(run)
                    happen()
                    self.go_on(run)
                if messages:
                    result = run.printed(len(known) + len(expected)).stop()
                    self.assertEqual([row["n"] for row in result.rows], known + list(expected))
                    self.assertRegex(result.stderr, messages)
                else:
                    self.assert_gives(run, known + list(expected))

    def test_the_unread_tail_is_read_from_the_copy(self):
        def happen():
            self.append("log", range(3, 5000))
            self.copytruncate("log", "log.1")
            self.append("log", range(5000, 5010))
        self.check(happen, range(3, 5010))

    def test_several_rotations_under_each_kind_of_name(self):
        namings = [["log.3", "log.2", "log.1"], ["log.11", "log.10", "log.9"],
                   ["log-20241231", "log-20250101", "log-20250102"],
                   ["log.2025-01-09_23", "log.2025-01-10_00", "log.2025-01-10_01"]]
        for names, rotate, packed in itertools.product(
                namings, [self.rename, self.copytruncate], [0, 2, 3]):
            def happen():
                for i, name in enumerate(names):
                    self.append("log", range(3 + 20 * i, 23 + 20 * i))
                    rotate("log", name)
                for name in names[:packed]:
                    self.compress(name)
                self.append("log", [63])
            with self.subTest(names=names, rotate=rotate.__name__, packed=packed):
                self.check(happen, range(3, 64))

    def test_a_subfolder_for_old_logs(self):
        for rotate in self.rename, self.copytruncate:
            def happen():
                for n, name in (3, "old/log.2"), (4, "old/log.1"):
                    self.append("log", [n])
                    rotate("log", name)
                self.compress("old/log.2")
                self.append("other/log.1", [99])
                self.append("log", [5])
            self.check(happen, [3, 4, 5],
                       prepare=lambda: [(self.folder / name).mkdir() for name in ("old", "other")])

    def test_a_number_before_the_extension_and_another_log_beside_it(self):
        def happen():
            for n, name in (3, "app.2.log"), (4, "app.1.log"):
                self.append("app.log", [n])
                self.rename("app.log", name)
                self.compress(name)
            self.append("app-20250101.log", [99])
            self.append("app.log.notes", [98])
            self.append("app.log", [5])
        self.check(happen, [3, 4, 5], log="app.log")

    def test_numbers_that_count_upwards(self):
        def prepare():
            self.append("log.1", [99])
            os.utime(self.folder / "log.1", (1, 1))

        def happen():
            for n in 3, 4:
                self.append("log", [n])
                self.rename("log", f"log.{n - 1}")
            self.append("log", [5])
        self.check(happen, [3, 4, 5], prepare=prepare)

    def test_older_generations_are_not_read(self):
        def happen():
            self.rename("log.1", "log.2")
            self.append("log.2", [98])
            self.append("log", [3])
            self.rename("log", "log.1")
            self.append("log", [4])
        self.check(happen, [3, 4], prepare=lambda: self.append("log.1", [99]))

    def test_a_file_that_was_empty_or_had_only_its_header(self):
        for before, rotate, packs in itertools.product(
                ["", "ts,n\n"], [self.rename, self.copytruncate], [False, True]):
            def happen():
                for n, name in (1, "log.2"), (2, "log.1"), (3, None):
                    self.append("log", ("" if before and n == 1 else "ts,n\n") + f"9,{n}\n")
                    if name:
                        rotate("log", name)
                    if name and packs:
                        self.compress(name)
            with self.subTest(before=before, rotate=rotate.__name__, packs=packs):
                self.check(happen, [1, 2, 3], before=before)

    def test_a_copy_that_lacks_lines_that_were_read(self):
        for count in 1, 2:
            def happen():
                self.append("log.2", range(count))
                self.truncate("log")
                self.append("log", [3])
                self.copytruncate("log", "log.1")
                self.append("log", [4])
            self.check(happen, [3, 4])

    def test_a_copy_is_not_read_before_the_truncation(self):
        def happen():
            self.append("log", [3])
            self.copytruncate("log", "log.2")
            self.append("log", [4])
            self.copy("log", "log.1")
            self.append("log", [5])
        self.check(happen, [3, 4, 5])

    def test_a_file_that_is_being_compressed(self):
        def happen():
            self.append("log", [3])
            self.rename("log", "log.2")
            self.append("log.1", [4])
            (self.folder / "log.1.gz").write_bytes(b"\x1f\x8b\x08")
            self.append("log", [5])
        self.check(happen, [3, 4, 5])

    def test_a_link_that_is_moved_on(self):
        def point(name):
            os.symlink(f"days/{name}", self.folder / "new")
            self.rename("new", "log")

        def prepare():
            (self.folder / "days").mkdir()
            self.append("days/a-2024-12-30.log", [99])
            point("a-2024-12-31.log")

        def happen():
            self.append("log", [3])
            self.append("days/a-2025-01-01.log", [4])
            self.append("days/b-2025-01-01.log", [98])
            self.append("days/a-2025-01-02.log", [5])
            self.append("log.1", [97])
            point("a-2025-01-02.log")
        self.check(happen, [3, 4, 5], prepare=prepare)

    def test_a_link_whose_target_is_rotated(self):
        def prepare():
            (self.folder / "pod").mkdir()
            os.symlink("pod/0.log", self.folder / "log")

        def happen():
            for n in 3, 4:
                self.append("log", [n])
                self.rename("pod/0.log", f"pod/0.log.20250101-12000{n}")
            self.compress("pod/0.log.20250101-120003")
            self.append("log", [5])
        self.check(happen, [3, 4, 5], prepare=prepare)

    def test_what_cannot_be_read_is_named(self):
        def truncated():
            self.truncate("log")
            self.append("log", [3])

        def foreign():
            self.rename("log", "log.2")
            (self.folder / "log.1.xz").write_bytes(lzma.compress(lines([99]).encode()))
            self.append("log", [3])

        def damaged():
            self.rename("log", "log.2")
            self.append("log.1", range(3, 50))
            self.compress("log.1")
            os.truncate(self.folder / "log.1.gz", (self.folder / "log.1.gz").stat().st_size - 4)
            self.append("log", [50])
        self.check(truncated, [3], messages="is read from its start")
        self.check(foreign, [3], messages="log.1.xz, which is not read")
        self.check(damaged, range(3, 51), messages="cannot be read to its end")


class Running(Rotating):
    def rotated(self, *options):
        self.append("log", [0])
        run = self.follow(*options).printed(1)
        self.rename("log", "log.1")
        self.append("log", [1])
        return run.printed(2)

    def test_late_writes_to_a_renamed_file(self):
        run = self.rotated()
        for n in range(2, 8):
            self.append("log" if n % 2 else "log.1", [n])
            run.printed(n + 1)
        with open(self.folder / "log.1", "a") as file:
            (self.folder / "log.1").unlink()
            file.write(lines([8]))
        self.assert_gives(run, range(9))

    def test_late_lines_are_read_by_their_own_header(self):
        for comma, options in itertools.product(",\t", [(), STATE]):
            self.setUp()
            self.append("log", "ts,n\n9,0\n".replace(",", comma))
            run = self.follow(*options).printed(1)
            self.rename("log", "log.1")
            self.append("log", "n,ts\n1,9\n".replace(",", comma))
            first = 0
            if options:
                self.assert_gives(run, [0, 1])
                run, first = self.follow(*options), 2
            for n in range(2, 6):
                run.printed(n - first)
                name, line = ("log", f"{n},9\n") if n % 2 else ("log.1", f"9,{n}\n")
                self.append(name, line.replace(",", comma))
            self.assert_gives(run, range(first, 6))

    def test_lines_that_come_in_parts_are_not_mixed(self):
        run = self.rotated()
        self.append("log", lines([2]) + lines([3])[:9])
        run.printed(3)
        self.append("log.1", lines([4]) + lines([6])[:9])
        self.append("log", lines([3])[9:] + lines([5])[:9])
        run.printed(5)
        self.append("log", lines([5])[9:])
        run.printed(6)
        self.append("log.1", lines([6])[9:])
        self.assert_gives(run, range(7))

    def test_late_writes_during_a_stop(self):
        for packs in False, True:
            self.setUp()
            self.assert_gives(self.rotated(*STATE), [0, 1])
            self.append("log.1", [2])
            self.append("log", [3])
            if packs:
                self.compress("log.1")
            self.assert_gives(self.follow(*STATE), [2, 3])

    def test_late_writes_to_a_file_that_was_empty_when_it_was_renamed(self):
        run = self.rotated(*STATE)
        self.pause(run)
        self.rename("log.1", "log.3")
        self.rename("log", "log.2")
        self.append("log.1", "")
        self.append("log", [2])
        self.go_on(run)
        self.assert_gives(run, [0, 1, 2])
        self.append("log.1", [3])
        self.compress("log.1")
        self.assert_gives(self.follow(*STATE), [3])

    def test_a_start_between_the_rename_and_the_new_file(self):
        self.append("log.1", [0])
        run = self.follow(*STATE).printed(1)
        self.append("log", [1])
        self.assert_gives(run, [0, 1])
        self.append("log", [2])
        self.rename("log.1", "log.2")
        self.rename("log", "log.1")
        run = self.follow(*STATE).printed(1)
        self.append("log", [3])
        self.assert_gives(run, [2, 3])

    def test_a_name_that_was_never_a_log(self):
        self.assert_fault(self.follow(log="lgo"), 1, "cannot open lgo: No such file")

    def test_a_kill_before_the_first_interval(self):
        self.append("log", [0])
        run = self.follow(*STATE, "--checkpoint", "1h").printed(1)
        run.kill()
        self.rename("log", "log.1")
        self.append("log", [1])
        self.assert_gives(self.follow(*STATE), [0, 1])

    def test_a_stop_inside_a_compressed_generation(self):
        self.append("log", [0])
        self.assert_gives(self.follow(*STATE), [0])
        self.append("log", range(1, 60000))
        self.rename("log", "log.1")
        self.compress("log.1")
        self.append("log", [60000])
        options = *STATE, "-o", "out", "--checkpoint", "0"
        self.follow(*options, "--limit", "40000").wait().succeeded()
        self.rename("log.1.gz", "log.2.gz")
        run = self.follow(*options)
        run.until(lambda: b":60000}" in (self.folder / "out").read_bytes())
        run.stop().succeeded()
        self.assertEqual((self.folder / "out").read_text().count("\n"), 60000)

    def test_a_state_that_was_saved_without_following(self):
        """Its position is as the first release wrote it for a followed file too."""
        for rotate, packs in itertools.product([self.rename, self.copytruncate], [False, True]):
            self.setUp()
            self.append("log", range(500))
            Run(self, COPY, "e=log", *STEADY, *STATE).wait().succeeded()
            self.append("log", [500])
            rotate("log", "log.2")
            self.append("log.1", [501])
            self.append("log", [502])
            if packs:
                self.compress("log.2")
            self.assert_gives(self.follow(*STATE), [500, 501, 502])
            self.append("log", [503])
            self.assert_numbers(Run(self, COPY, "e=log", *STEADY, *STATE).wait(), [503])

    def test_a_folder_that_was_moved_with_its_state(self):
        self.assert_gives(self.rotated(*STATE), [0, 1])
        old = self.folder
        self.setUp()
        shutil.copytree(old, self.folder, dirs_exist_ok=True)
        self.append("log", [2])
        self.assert_gives(self.follow(*STATE), [2])
