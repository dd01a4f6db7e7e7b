"""A file that is out of time order gives what --sort gives, and one in order what a stream does."""

import gzip
import json
import os
import pty
import random
import re
import shutil
import subprocess
import warnings

import every_rule
import harness
from python_package import ensue, needs_library
from trials.rounds import seeds

NOTE = re.compile(r"ensue: note: .* out of time order.*\n")
EVERY_ROW = "every = FROM a, b, c LET was = lag(v);\n"
LAG = "FROM e SELECT v, lag(v) AS was"


def disturbed(lines, rng):
    """In one of the ways in which real files are out of order."""
    lines = list(lines)
    kind = rng.choice(["shuffled", "reversed", "jittered", "one early", "one ahead"])
    if kind == "shuffled":
        rng.shuffle(lines)
    elif kind == "reversed":
        lines.reverse()
    elif kind == "jittered":
        lines = [line for _, line in sorted((i + rng.randrange(30), line)
                                            for i, line in enumerate(lines))]
    elif kind == "one early":
        lines.append(lines.pop(rng.randrange(len(lines) // 2)))
    else:
        lines.insert(rng.randrange(len(lines) // 2), lines.pop())
    return lines


def counting(times):
    return "ts,v\n" + "".join(f"{time},{time}\n" for time in times)


class InFolder(harness.WithFolder):
    def write(self, name, text, mode="w"):
        data = text.encode() if isinstance(text, str) else text
        with open(self.folder / name, mode + "b") as file:
            file.write(gzip.compress(data, 1) if name.endswith(".gz") else data)

    def take(self, name):
        path = self.folder / name
        text = path.read_text() if path.exists() else None
        path.unlink(missing_ok=True)
        return text

    def ensue(self, *arguments, stdin=""):
        return harness.ensue(*arguments, stdin=stdin, cwd=self.folder)

    def outcome(self, *arguments, stdin=""):
        """All that a run gives but for the notes on sorting; and how many of those there are."""
        result = self.ensue(*arguments, stdin=stdin)
        messages, notes = NOTE.subn("", result.stderr)
        messages = harness.Result(0, "", messages).messages
        rows = result.stdout.replace("INPUT (sort = true);\n\n", "")  # which learn writes
        return (result.status, messages, self.take("rejects"), self.take("out"), rows), notes

    def assert_as(self, option, *arguments, notes, stdin=""):
        wanted, _ = self.outcome(*arguments, option, stdin=stdin)
        found, note_count = self.outcome(*arguments, stdin=stdin)
        self.assertEqual((found[:2], note_count), (wanted[:2], notes), arguments)
        self.assertTrue(found == wanted, arguments)
        return found


class Properties(InFolder):
    def draw_files(self, rng, disturbs):
        """Gives their names, and how many are out of order. A sorted file reports its bad records
        before its first event is run, so a file in order has none beside it."""
        count = rng.choice([1, 1, 1, 3, 20])
        names, disturbed_count = [], 0
        for number in range(count):
            lines = every_rule.events(rng.choice([300, 3000, 9000]) // count + 70, rng.random())
            is_disturbed = disturbs and (number == count - 1 or rng.random() < 0.3)
            if is_disturbed:
                lines = disturbed(lines, rng)
                disturbed_count += 1
            for _ in range(rng.choice([0, 2]) if is_disturbed == disturbs else 0):
                lines.insert(rng.randrange(5, len(lines)), rng.choice(["not JSON\n", "{}\n"]))
            names.append(f"{number}.jsonl" + rng.choice(["", "", ".gz"]))
            self.write(names[-1], "".join(lines))
        self.write("rules.ensue", every_rule.RULES + rng.choice(["", EVERY_ROW]))
        return names, disturbed_count

    def hold(self, disturbs, option, rounds):
        for seed in seeds(rounds):
            rng = random.Random(seed)
            names, count = self.draw_files(rng, disturbs)
            options = rng.choice([[], ["-o", "out"], ["--limit", rng.randrange(1, 300)],
                                  ["--count"], ["--to", "csv"], ["--max-memory", "16MB"],
                                  ["--strict"]])
            with self.subTest(seed=seed, options=options):
                command = ["run", "rules.ensue", *names, *every_rule.OPTIONS, *options,
                           "--rejects", "rejects"]
                wanted, _ = self.outcome(*command, option, "--threads", 1)
                for threads in harness.THREADS:
                    found, notes = self.outcome(*command, *threads)
                    self.assertEqual(found[:2], wanted[:2], threads)
                    self.assertTrue(found == wanted, threads)
                    if found[0] != 1:
                        self.assertEqual(notes, min(count, 4))

    def test_files_out_of_order_give_the_bytes_of_sort(self):
        self.hold(True, "--sort", 16)

    def test_files_in_order_give_the_bytes_of_a_stream(self):
        self.hold(False, "--lateness=0", 8)

    def test_across_checkpoints(self):
        """A limit stops each run at another place, and the next goes on from a checkpoint."""
        for seed in seeds(6):
            rng = random.Random(seed)
            names, _ = self.draw_files(rng, True)
            command = ["run", "rules.ensue", *names, *every_rule.OPTIONS, "-o", "out", "--rejects",
                       "rejects"]
            wanted, _ = self.outcome(*command, "--sort")
            command += ["--state", "state", "--checkpoint", "0"]
            for limit in sorted(rng.randrange(1, wanted[3].count("\n") + 1) for _ in range(3)):
                self.ensue(*command, "--limit", limit, *rng.choice(harness.THREADS))
            found, _ = self.outcome(*command)
            self.assertEqual(found[0], wanted[0], (seed, found[1]))
            self.assertTrue(found[2:] == wanted[2:], seed)
            shutil.rmtree(self.folder / "state")


class ManyRows(InFolder):
    """With 8 MB, 256 KB of rows are held in memory."""

    def test_rows_that_are_spilled_and_rows_that_are_too_many(self):
        padded = [f"{time},{time},{'x' * 40}\n" for time in range(10, 60000)]
        for rules in LAG, "FROM e WHERE v % 4 = 0 SELECT v":
            for name in "in.csv", "in.csv.gz":
                command = "run", "-e", rules, name, "--max-memory=8MB"
                self.write(name, "ts,v,pad\n" + "".join(padded))
                self.assert_as("--lateness=0", *command, notes=0)
                self.write(name, "4,4,x\n", "a")
                self.assert_as("--sort", *command, notes=1)

    def test_with_threads_that_parse_ahead(self):
        for last, option, notes in (400000, "--lateness=0", 0), (5, "--sort", 1):
            self.write("in.csv", counting([*range(10, 300000), last]))
            for options in [], ["-o", "out"], ["--limit=200000"]:
                self.assert_as(option, "run", "-e", "FROM e WHERE v % 2 = 0 SELECT v", "in.csv",
                               "--threads=3", *options, notes=notes)

    def test_an_ordered_file_needs_no_temporary_file(self):
        self.write("in.csv", "ts,v,pad\n" + "".join(f"{n},{n},{'x' * 200}\n" for n in range(20000)))
        done = subprocess.run([harness.COMMAND, "run", "-e", "FROM e SELECT v", "in.csv",
                               "--max-memory=8MB"], cwd=self.folder, capture_output=True,
                              env=os.environ | {"TMPDIR": str(self.folder / "none")})
        self.assertEqual((done.returncode, done.stderr, done.stdout.count(b"\n")), (0, b"", 20000))

    def test_rows_without_end_from_one_batch(self):
        self.write("in.csv", counting([*range(1, 60), 9000]))
        rules = "PATTERN e+ r[] WITHIN 1 h SLIDE 1 h MATCH ALL SELECT r.v"
        with subprocess.Popen([harness.COMMAND, "run", "-e", rules, "in.csv", "--max-memory=32MB"],
                              cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as run:
            self.assertIn(b'"v":[1', run.stdout.readline())
            run.stdout.close()

    def test_a_terminal(self):
        self.write("in.csv", counting([*range(10, 9000), 5]))
        outer, inner = pty.openpty()
        with subprocess.Popen([harness.COMMAND, "run", "-e", LAG, "in.csv", "--to=jsonl"],
                              cwd=self.folder, stdout=inner, stderr=subprocess.DEVNULL) as run, \
                open(outer) as terminal:
            first = json.loads(terminal.readline())
            run.kill()
        os.close(inner)
        self.assertEqual(first["v"], 5)

    def test_a_file_that_breaks_off_gives_the_rows_before_that(self):
        whole = gzip.compress(counting(range(1, 100000)).encode())
        self.write("cut", whole[:len(whole) * 2 // 3])
        self.write("other.csv", counting(range(1, 200000, 7)))
        for rules in LAG, "FROM e WHERE v < 9":
            for options in [], ["other.csv"], ["--report", "page.html"]:
                found = self.assert_as("--lateness=0", "run", "-e", rules, "cut", *options,
                                       "--max-memory=64MB", "--threads=1", notes=0)
                self.assertEqual(found[0], 1)
                self.assertIn('"v":8', found[4])

    def test_bytes_after_compressed_data_are_reported_once(self):
        for times, option in ([1, 2, 3], "--lateness=0"), ([1, 3, 2], "--sort"):
            self.write("in", gzip.compress(counting(times).encode()) + b"more")
            for options in [], ["--report", "page.html"], ["--limit=1"]:
                self.assert_as(option, "run", "-e", LAG, "in", "--rejects", "rejects", *options,
                               notes=int(option == "--sort"))


class Kinds(InFolder):
    def values(self, *arguments, rules="FROM e SELECT v", stdin=""):
        result = self.ensue("run", "-e", rules, *arguments, stdin=stdin).succeeded()
        return [row["v"] for row in result.rows]

    def test_the_note_and_equal_times(self):
        self.write("in.csv", "ts,v\n2,a\n2,b\n1,c\n2,d\n1,e\n")
        self.assertEqual(self.values("in.csv"), list("ceabd"))
        self.assertEqual(self.ensue("run", "-e", "FROM e", "in.csv", "--strict").stderr,
                         "ensue: note: in.csv is out of time order at line 4, so it is sorted\n")

    def test_standard_input_from_the_middle_of_a_file(self):
        self.write("in.csv", "skipped\n" + counting([*range(10, 50000), 5]))
        with open(self.folder / "in.csv", "rb", buffering=0) as file:
            file.seek(len("skipped\n"))
            done = subprocess.run([harness.COMMAND, "run", "-e", LAG, "--limit=1"], stdin=file,
                                  capture_output=True)
        self.assertEqual((done.returncode, json.loads(done.stdout)["v"]), (0, 5))

    def test_a_file_beside_a_pipe(self):
        self.write("in.csv", counting([5, 1, 3]))
        self.assertEqual(self.values("in.csv", "-", stdin=counting([2, 4])), [1, 2, 3, 4, 5])

    def test_what_makes_a_file_a_stream(self):
        self.write("in.csv", counting([5, 7, 1]))
        for rules, options in [(LAG, ["--lateness=1s"]), (LAG, ["--live"]),
                               (f"INPUT e (sort = false); {LAG}", [])]:
            result = self.ensue("run", "-e", rules, "in.csv", *options)
            self.assertEqual((result.status, result.rows[0]["v"]), (3, 5))

    def test_a_header_that_only_the_rules_find(self):
        self.write("in.csv", "exported,today\nwhen,v,w\n3,3,x\n1,1,x\n2,2,x\n")
        for options in [], ["--report", "page.html"]:
            self.assertEqual(self.values("in.csv", "--time=when", *options), [1, 2, 3])

    def test_each_format(self):
        for name, text, options in [
            ("in.json", '[{"ts":2,"v":2},{"ts":1,"v":1}]', []),
            ("in.xml", "<r><e><ts>2</ts><v>2</v></e><e><ts>1</ts><v>1</v></e></r>",
             ["--records=//e"]),
            ("in.logfmt", "ts=2 v=2\nts=1 v=1\n", []),
            ("in.csv", "ts,v\n2,2\n1,1\n".encode("utf-16"), []),
            ("in", "#separator \\x09\n#fields\tts\tv\n#types\ttime\tcount\n2.0\t2\n1.0\t1\n", []),
        ]:
            self.write(name, text)
            for more in [], ["--report", "page.html"], ["--limit=2"]:
                self.assertEqual(self.values(name, *options, *more), [1, 2], (name, more))

    def test_whole_records_of_several_shapes_and_times_of_any_spread(self):
        rng = random.Random(1)
        events = [{"ts": rng.randrange(10 ** rng.choice([1, 3, 4, 9])), **rng.choice(
            [{"a": n}, {"b": n}, {"a": [n], "b": {}}, {"a": "x" * (n % 900)}])}
                  for n in range(9000)]
        self.write("in.jsonl", harness.jsonl_text(events))
        for memory in "4MB", "1GB":
            result = self.ensue("run", "-e", "FROM e", "in.jsonl", "--max-memory", memory)
            self.assertTrue(result.succeeded().fields == sorted(events, key=lambda e: e["ts"]))

    def test_the_hour_that_repeats(self):
        def minutes(*clocks):
            self.write("in.csv", "ts,v\n" + "".join(f"2024-11-03 {clock},{number}\n"
                                                    for number, clock in enumerate(clocks)))
            return "run", "-e", "FROM e SELECT v", "in.csv", "--tz=America/New_York"

        self.assert_as("--lateness=0", *minutes("01:10", "01:50", "01:20", "02:00"), notes=0)
        for options in [], ["--report", "page.html"]:
            self.assert_as("--sort", *minutes("01:10", "01:50", "01:40", "00:30"), *options,
                           notes=1)

    def test_times_that_the_rules_can_do_without(self):
        for text in ("time,v\nDinner,2\nLunch,1\n", "date,v\n3/4/2025,2\n1/4/2025,1\n",
                     "time,v\n9,2\n3,1\n", "v\n2\n1\n"):
            self.write("in.csv", text)
            for options in [], ["--report", "page.html"]:
                self.assertEqual(self.values("in.csv", *options), [2, 1], text)

    def test_each_tool(self):
        rng = random.Random(1)
        rows = [f"{n},{n % 7},{rng.randrange(9)},{int(n % 7 == 6)}\n" for n in range(1000, 1600)]
        rng.shuffle(rows)
        self.write("in.csv", "ts,v,w,bad\n" + "".join(rows))
        rules = "-e", "PATTERN SEQ(e(v = 4) a, e(v = 5) b) WITHIN 2 s"
        for command in (["explain", *rules], ["score", *rules, "--label", "bad = 1"],
                        ["learn", "--label", "bad = 1"], ["run", *rules, "--count"],
                        ["mine", "--trend", "avg(w)", "--window", "100s", "--using", "mean"]):
            self.assertEqual(self.assert_as("--sort", *command, "in.csv", notes=1)[0], 0, command)
        for option in "--sort", "--stats":
            result = self.ensue("run", *rules, "in.csv", "--report", f"a{option}.html", option)
        self.assertIn("\n600 events, 85 rows", result.stderr)
        self.assertEqual(self.take("a--sort.html"), self.take("a--stats.html"))


class Growing(InFolder):
    RULES = "FROM e AGGREGATE count(*) AS n, first(v) AS first, last(v) AS last WITHIN 10 s"

    def resume(self, *options):
        return self.ensue("run", "-e", self.RULES, "in.csv", "--state", "state", *options)

    def test_each_part_that_is_added_is_sorted(self):
        self.write("in.csv", "ts,v\n")
        for part in [1, 2, 3], [14, 5, 12], [], [15, 16], [33, 21, 17], [], [34]:
            self.write("in.csv", counting(part).removeprefix("ts,v\n"), "a")
            self.resume("-o", "out").succeeded()
            whole = self.ensue("run", "-e", self.RULES, "in.csv", "--sort")
            self.assertEqual((self.folder / "out").read_text(), whole.stdout)

    def test_a_second_run_repeats_no_closed_window(self):
        self.write("in.csv", counting([25, 1, 12, 2]))
        self.assertEqual([row["n"] for row in self.resume().succeeded().rows], [2, 1, 1])
        self.assertEqual([row["n"] for row in self.resume().succeeded().rows], [1])

    def test_records_that_are_older_than_the_clock_are_late(self):
        self.write("in.csv", counting([25, 12]))
        self.resume("-o", "out").succeeded()
        self.write("in.csv", "28,28\n3,3\n26,26\n", "a")
        result = self.resume("-o", "out")
        self.assertEqual(result.status, 3)
        self.assertIn("in.csv:5: set aside", result.stderr)
        self.assertEqual([(row["n"], row["last"]) for row in
                          harness.Result(0, self.take("out"), "").rows], [(1, 12), (3, 28)])

    def test_a_resumed_sort_keeps_its_rejects(self):
        self.write("in.csv", counting([*range(40000, 100, -1), "soon", *range(100)]))
        for option in "--sort", "--stats":
            for limit in 5, 9000:
                self.resume("-o", "out", "--rejects", "rejects", "--checkpoint=0", option,
                            "--limit", limit)
            self.assertEqual(self.take("rejects").count("\n"), 1, option)
            shutil.rmtree(self.folder / "state")

    def test_it_grows_while_a_sorted_run_is_stopped(self):
        self.write("in.csv", counting(range(40000, 0, -1)))
        self.resume("-o", "out", "--checkpoint=0", "--limit=3000")
        self.write("in.csv", "40020,40020\n40001,40001\n", "a")
        self.resume("-o", "out").succeeded()
        self.assertTrue(self.take("out") == self.ensue("run", "-e", self.RULES, "in.csv").stdout)


@needs_library
class Python(InFolder):
    def test_lists_bytes_and_paths(self):
        for last in 5, 70000:
            events = [{"ts": time, "v": time} for time in [*range(10, 30000), last]]
            text = harness.jsonl_text(events).encode()
            self.write("in.jsonl", text)
            wanted = list(ensue.run(LAG, iter([*events[-3:]]), sort=True))[-1]["v"], len(events)
            for source in events, tuple(events), gzip.compress(text, 1), self.folder / "in.jsonl":
                with warnings.catch_warnings(record=True) as notes:
                    warnings.simplefilter("always")
                    rows = list(ensue.run(LAG, source, max_memory="16MB"))
                self.assertEqual((rows[-1]["v"], len(rows)), wanted)
                self.assertEqual([row["was"] for row in rows[1:]], [row["v"] for row in rows[:-1]])
                self.assertEqual((rows[0]["v"], len(notes)), (min(last, 10), int(last == 5)))

    def test_rows_that_are_held_come_in_order_and_in_pieces(self):
        self.write("in.csv", counting(range(50000)))
        rows = ensue.run(LAG, self.folder / "in.csv")
        self.assertTrue([row["v"] for row in rows] == [*range(50000)])

    def test_functions_and_rejects_see_one_pass(self):
        events = [{"ts": 10, "v": 0}, {"v": 1}, *({"ts": n, "v": n} for n in range(11, 5000)),
                  {"ts": 5, "v": -1}]
        seen, rejects = [], []
        with warnings.catch_warnings(action="ignore"):
            list(ensue.run("FROM e SELECT see(lag(v, 1)) AS x", events,
                           functions={"see": seen.append}))
            list(ensue.run(LAG, events, rejects=rejects.append))
        self.assertEqual(seen, [None, -1, 0, *range(11, 4999)])
        self.assertEqual([reject["line"] for reject in rejects], [2])
