"""Silence, followed files, signals and changes of rules. Tests wait for rows, never for a time."""

import json
import os
import select
import signal
import subprocess
import time

import harness
from test_state import PAIR, InFolder

QUICK = ["--idle", "50ms", "--lateness", "0"]
SILENT = "PATTERN SEQ(e a, NOT e b) BY k WITHIN 100 ms SELECT k"


def catches_signals(process):
    with open(f"/proc/{process.pid}/status") as status:
        mask = next(line for line in status if line.startswith("SigCgt")).split()[1]
    return int(mask, 16) >> (signal.SIGTERM - 1) & 1


class Running:
    def __init__(self, test, *arguments):
        self.process = subprocess.Popen(
            [harness.COMMAND, "run", *arguments], cwd=test.folder, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        test.addCleanup(self.process.__exit__, None, None, None)
        test.addCleanup(self.process.kill)

    def send(self, *events):
        self.process.stdin.write(harness.jsonl_text(events).encode())

    def _line(self, stream):
        assert select.select([stream], [], [], 60)[0], "nothing came"
        return stream.readline().decode()

    def row(self):
        return harness.without(json.loads(self._line(self.process.stdout)), "_rule", "_time")

    def message(self, part):
        while part not in (line := self._line(self.process.stderr)):
            assert line, f"it ended without '{part}'"
        return line

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        rows = self.process.stdout.read().decode()
        messages = self.process.stderr.read().decode()
        return harness.Result(self.process.wait(), rows, messages).with_summary_apart()


class Silence(InFolder):
    def test_an_absence_fires_with_no_further_input(self):
        for options in [QUICK, ["--idle", "50ms", "--lateness", "200ms"]]:
            run = Running(self, "-e", SILENT, "--live", *options)
            run.send({"ts": 1000, "k": "x"})
            self.assertEqual(run.row(), {"k": "x"})
            run.send({"ts": 1000.05, "k": "y"})
            self.assertEqual(run.row(), {"k": "y"})

    def test_a_device_on_the_roster_that_never_speaks(self):
        self.write("roster.csv", "k\nx\ny\n")
        rules = """INPUT roster (time = 'start');
                   PATTERN SEQ(roster r, NOT beat b) BY k WITHIN 100 ms SELECT k"""
        run = Running(self, "-e", rules, "roster=roster.csv", "beat=-", "--live",
                      "--idle", "1s", "--lateness", "0")
        run.send({"ts": time.time() + 0.01, "k": "x"})
        self.assertEqual(run.row(), {"k": "y"})
        nobody = Running(self, "-e", rules, "roster=roster.csv", "beat=-", "--live", *QUICK)
        self.assertEqual([nobody.row(), nobody.row()], [{"k": "x"}, {"k": "y"}])

    def test_an_event_dated_next_year_does_not_make_the_rest_late(self):
        run = Running(self, "-e", "FROM e SELECT k", "--live", "--lateness", "0")
        run.send({"ts": time.time() - 9, "k": 1})
        self.assertEqual(run.row(), {"k": 1})
        now = time.time()
        run.send({"ts": now + 365 * 86400, "k": 0}, {"ts": now + 1800, "k": 4},
                 {"ts": now + 2, "k": 3}, {"ts": now - 1, "k": 2})
        self.assertEqual([run.row(), run.row()], [{"k": 2}, {"k": 3}])
        self.assertGreaterEqual(time.time(), now + 2)
        result = run.stop()
        self.assertEqual((result.status, result.fields), (3, [{"k": 4}]))
        self.assertIn("more than 1h after the wall clock", result.stderr)
        self.assertIn("1 record was set aside", result.stderr)

    def test_an_event_that_waits_at_a_stop_closes_no_window(self):
        rules = "copy = FROM e SELECT k; PATTERN SEQ(e a, NOT e b) BY k WITHIN 10 min SELECT k"
        run = Running(self, "-e", rules, "--live", "--lateness", "0")
        run.send({"ts": time.time() + 1800, "k": "fast"}, {"ts": time.time() - 1, "k": "x"})
        self.assertEqual(run.row(), {"k": "x"})
        result = run.stop()
        self.assertEqual((result.status, result.fields), (3, [{"k": "fast"}]))
        self.assertIn("set aside for rule rule2: it is dated ahead", result.stderr)

    def test_a_fast_device_gives_the_same_rows_live_and_later(self):
        def start():
            return Running(self, "-e", "FROM e SELECT n, lag(n) AS was", "log.jsonl", "--follow",
                           "--idle", "1s")

        self.write("log.jsonl", "")
        live = start()
        events = []
        for _ in range(10):
            now = time.time()
            for lead in 0, 4, 4, 0:
                events.append({"ts": round(now + lead, 3), "n": len(events)})
            self.write("log.jsonl", harness.jsonl_text(events[-4:]), "a")
            time.sleep(0.05)
        order = [event["n"] for event in sorted(events, key=lambda event: event["ts"])]
        expected = [{"n": n, "was": was} for n, was in zip(order, [None, *order])]
        self.assertEqual([live.row() for _ in events], expected)
        later = start()
        self.assertEqual([later.row() for _ in events], expected)

    def test_a_backlog_with_a_fast_device_closes_no_window_early(self):
        events = [{"ts": second + lead, "k": key} for second in range(1000, 1600)
                  for key, lead in [("a", 0), ("b", 0)] + [("fast", 45)] * (second % 30 == 0)]
        rules = f"""FROM e AGGREGATE count(*) AS n WITHIN 10 s HAVING _window < 1590;
                    {SILENT.replace('100 ms', '35 s')}"""
        expected = harness.run(rules, events).succeeded().fields
        self.write("log.jsonl", harness.jsonl_text(events))
        for lateness in "0", "2s":
            run = Running(self, "-e", rules, "log.jsonl", "--follow", "--lateness", lateness)
            self.assertEqual([run.row() for _ in expected], expected)
            run.stop().succeeded()

    def test_a_batch_after_a_silence_is_used(self):
        rules = """FROM e BY k AGGREGATE count(*) AS n WITHIN 100 ms;
                   PATTERN SEQ(e(v = 1) a, e(v = 2) b) BY k WITHIN 30 ms SELECT k"""
        run = Running(self, "-e", rules, "--live", *QUICK)
        run.send({"ts": 1000, "k": "x", "v": 1})
        self.assertEqual(run.row(), {"k": "x", "n": 1, "_window": 1000})
        run.send({"ts": 1000.01, "k": "x", "v": 2}, {"ts": 1000.02, "k": "x", "v": 0})
        self.assertEqual([run.row(), run.row()],
                         [{"k": "x"}, {"k": "x", "n": 2, "_window": 1000, "_late": True}])

    def test_a_silent_input_holds_the_others_back_only_for_a_while(self):
        self.write("quiet.jsonl", '{"ts":5,"k":"quiet"}\n')
        self.write("busy.jsonl", '{"ts":4,"k":1}\n{"ts":6,"k":2}\n')
        run = Running(self, "-e", "FROM e SELECT k", "e=quiet.jsonl", "e=busy.jsonl", "--follow",
                      *QUICK)
        self.assertEqual([run.row()["k"] for _ in range(3)], [1, "quiet", 2])
        self.write("quiet.jsonl", '{"ts":9999,"k":"again"}\n', "a")
        self.assertEqual(run.row(), {"k": "again"})

    def until_a_row(self, run, disturb):
        for _ in range(300):
            if select.select([run.process.stdout], [], [], 0.2)[0]:
                return run.row()
            disturb()
        self.fail("nothing came")

    def test_what_is_no_event_does_not_end_a_silence(self):
        for noise in ["\n", "junk\n", '{"ts":%d,"k":"y"}\n' % (time.time() + 1800)]:
            run = Running(self, "-e", SILENT, "--live", "--idle", "500ms", "--lateness", "0")
            run.send({"ts": 1000, "k": "x"})
            row = self.until_a_row(run, lambda: run.process.stdin.write(noise.encode()))
            self.assertEqual(row, {"k": "x"})

    def test_a_silence_goes_on_through_reloads(self):
        """They come more often than --idle."""
        run = Running(self, "-e", SILENT.replace("100 ms", "600 ms") + "; FROM e SELECT ts",
                      "--live", "--idle", "500ms", "--lateness", "0")
        run.send({"ts": 1000, "k": "x"})
        self.assertEqual(run.row(), {"ts": 1000})
        row = self.until_a_row(run, lambda: run.process.send_signal(signal.SIGHUP))
        self.assertEqual(row, {"k": "x"})

    def test_an_event_dated_ahead_waits_though_its_input_ends(self):
        self.write("b.jsonl", "")
        run = Running(self, "-e", "FROM e SELECT k", "e=-", "e=b.jsonl", "--follow", *QUICK)
        run.send({"ts": time.time() - 900, "k": 1}, {"ts": time.time() + 1800, "k": 3})
        run.process.stdin.close()
        self.assertEqual(run.row(), {"k": 1})
        self.write("b.jsonl", harness.jsonl_text([{"ts": time.time(), "k": 2}]), "a")
        self.assertEqual(run.row(), {"k": 2})
        self.assertEqual(run.stop().succeeded().fields, [{"k": 3}])

    def test_events_without_times_take_that_of_their_arrival(self):
        before = time.time()
        run = Running(self, "-e", "FROM e SELECT _time - 0 > %f AS is_now, v" % before, "--live")
        run.process.stdin.write(b"k,v\nx,NA\n")
        self.assertEqual(run.row(), {"is_now": True, "v": "NA"})

    def test_a_table_of_one_column_does_not_wait(self):
        for text, first in (b"v\n1\n", {"v": 1}), (b"v\na\nb\n", {"v": "a"}):
            run = Running(self, "-e", "FROM e", "--live", *QUICK)
            run.process.stdin.write(text)
            self.assertEqual(run.row(), first)

    def test_an_open_quote_holds_rows_only_so_long(self):
        for before in (b"", b"1,a\n"):
            run = Running(self, "-e", "FROM e SELECT v", "--live", "--lateness=0", "--idle=1h")
            run.process.stdin.write(b"ts,v\n" + before + b'2,"b\n3,c\n')
            run.message("a quote is still open")
            run.process.stdin.write(b"4,d\n" * 999)
            run.message("a quote is never closed")
            expected = ["a"] * bool(before) + ["c", "d"]
            self.assertEqual([run.row()["v"] for _ in expected], expected)

    def test_a_quoted_cell_may_come_in_parts(self):
        run = Running(self, "-e", "FROM e SELECT v", "--live", *QUICK)
        run.process.stdin.write(b'ts,v\n1,"a\nb\n')
        run.message("a quote is still open")
        run.process.stdin.write(b'c"\n')
        self.assertEqual(run.row(), {"v": "a\nb\nc"})


class Following(InFolder):
    def follow(self, *options):
        return Running(self, "-e", "FROM e SELECT v", "log.csv", "--follow", "--lateness", "0",
                       "--idle", "1h", *options)

    def test_growth_rotation_and_truncation(self):
        self.write("log.csv", "ts,v\n1,a\n2,")
        run = self.follow()
        self.assertEqual(run.row(), {"v": "a"})
        self.write("log.csv", "b\n", "a")
        self.assertEqual(run.row(), {"v": "b"})
        os.rename(self.folder / "log.csv", self.folder / "log.csv.1")
        self.write("log.csv.1", "3,c", "a")
        self.write("log.csv", "\ufeffv,ts\nd,4\ne,5\ncut,6")
        self.assertEqual([run.row()["v"] for _ in range(3)], ["c", "d", "e"])
        self.write("log.csv", "a line that is longer than the old file,7\n")
        self.assertEqual(run.row(), {"v": "a line that is longer than the old file"})
        result = run.stop()
        self.assertEqual(result.status, 3)
        self.assertIn("log.csv:4: set aside: it was cut short\n  cut,6", result.stderr)

    def test_a_file_that_was_rotated_during_a_stop(self):
        self.write("log.csv", "ts,v\n1,a\n")
        run = self.follow("--state", "state")
        self.assertEqual(run.row(), {"v": "a"})
        second = self.resume("FROM e", "log.csv")
        self.assertEqual(second.status, 1)
        self.assertIn("locked by another process", second.stderr)
        self.assertEqual(run.stop().status, 0)
        self.write("log.csv", "2,b\n", "a")
        os.rename(self.folder / "log.csv", self.folder / "log.csv.1")
        self.write("log.csv", "ts,v\n3,c\n")
        run = self.follow("--state", "state")
        self.assertEqual([run.row(), run.row()], [{"v": "b"}, {"v": "c"}])
        self.assertEqual(run.stop().stderr, "")

    def test_a_file_that_had_only_its_header_when_it_was_rotated(self):
        for start, rest in [("", "ts,v\n1,a\n"), ("ts,v\n", "1,a\n")]:
            state = f"state{len(start)}"
            self.write("log.csv", start)
            run = self.follow("--state", state)
            while not catches_signals(run.process):
                time.sleep(0.01)
            self.assertEqual(run.stop().status, 0)
            self.write("log.csv", rest, "a")
            os.rename(self.folder / "log.csv", self.folder / "log.csv.1")
            self.write("log.csv", "ts,v\n2,b\n")
            run = self.follow("--state", state)
            self.assertEqual([run.row(), run.row()], [{"v": "a"}, {"v": "b"}])
            run.stop()


class Signals(InFolder):
    ECHO = "; echo = FROM e WHERE v = 0 SELECT v"
    OPTIONS = ["rules.ensue", "--live", "--lateness", "0", "--idle", "1h"]

    def half_match(self, *options):
        run = Running(self, *self.OPTIONS, *options)
        run.send({"ts": 1, "k": "x", "v": 1}, {"ts": 2, "k": "x", "v": 0})
        self.assertEqual(run.row(), {"v": 0})
        return run

    def test_a_half_matched_pattern_completes_after_a_reload(self):
        self.write("rules.ensue", PAIR + self.ECHO)
        run = self.half_match()
        self.write("rules.ensue", "FROM e WHERE")
        run.process.send_signal(signal.SIGHUP)
        run.message("the old ones go on")
        self.write("rules.ensue", "new = FROM e SELECT w; " + PAIR)
        run.process.send_signal(signal.SIGHUP)
        run.message("the rules are reloaded; kept: pair; added: new; removed: echo")
        run.send({"ts": 3, "k": "x", "v": 2, "w": 9})
        self.assertEqual([run.row(), run.row()], [{"w": 9}, {"k": "x", "ts": 1}])

    def test_a_reload_reads_tables_again_and_keeps_the_state(self):
        self.write("ends.json", "[5]")
        self.write("rules.ensue", "CONST ends = load('ends.json'); "
                   + PAIR.replace("v = 2", "v IN ends") + self.ECHO)
        run = self.half_match()
        self.write("ends.json", "[2, 3]")
        run.process.send_signal(signal.SIGHUP)
        run.message("kept: pair, echo")
        run.send({"ts": 3, "k": "x", "v": 2})
        self.assertEqual(run.row(), {"k": "x", "ts": 1})

    def test_a_half_matched_pattern_completes_after_a_restart(self):
        self.write("rules.ensue", PAIR + self.ECHO + "; FROM e AGGREGATE count(*) AS n")
        result = self.half_match("--state", "state").stop()
        self.assertEqual((result.status, result.rows, result.stderr), (0, [], ""))
        run = Running(self, *self.OPTIONS, "--state", "state")
        run.send({"ts": 3, "k": "x", "v": 2})
        self.assertEqual(run.row(), {"k": "x", "ts": 1})

    def test_with_no_state_a_stop_ends_the_input(self):
        self.write("rules.ensue", "FROM e AGGREGATE count(*) AS n" + self.ECHO)
        self.assertEqual(self.half_match().stop().succeeded().fields, [{"n": 2}])

    def test_refusals(self):
        self.write("in.csv", "ts\n1\n")
        for options, cause in [(["in.csv", "--follow", "--sort"], "cannot be sorted"),
                               (["--state", "s", "--sort"], "cannot be a pipe"),
                               (["--checkpoint", "1s"], "needs --state"),
                               (["--state", "s", "--checkpoint", "soon"], "takes a duration"),
                               (["--idle", "5"], "takes a duration")]:
            result = self.ensue("-e", "FROM e", *options)
            self.assertEqual(result.status, 2, options)
            self.assertIn(cause, result.stderr)
