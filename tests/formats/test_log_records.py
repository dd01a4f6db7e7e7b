"""Records of several lines: --record-start, and the parts of a line in a CRI log."""

import random
import subprocess
import threading

import harness
from test_inputs import piped, run_files

LIMIT = 16 << 20


def cri(number, stream, tag, message):
    return f"2024-03-04T05:06:07.{number:09}Z {stream} {tag} {message}\n"


def random_parts(chance, count):
    return [(chance.choice(["stdout", "stderr"]), chance.choice("FFP"),
             chance.choice(["S1", "S é", " x", "12", "y "])) for _ in range(count)]


def joined_plainly(parts, has_start):
    records, open_records, were_partial = [], {}, {}
    for stream, tag, message in parts:
        if were_partial.get(stream):
            open_records[stream]["message"] += message
        elif has_start and stream in open_records and not message.startswith("S"):
            open_records[stream]["message"] += "\n" + message
        else:
            open_records[stream] = {"stream": stream, "message": message}
            records.append(open_records[stream])
        were_partial[stream] = tag == "P"
    return records


def cri_text(parts):
    return "".join(cri(number, *part) for number, part in enumerate(parts))


class Containers(harness.WithFolder):
    def test_parts_join_as_a_plain_loop_joins_them(self):
        for count, options in (40000, []), (10000, ["--record-start", "^S"]):
            parts = random_parts(random.Random(count), count)
            result = harness.on_any_threads(harness.run, "FROM e", cri_text(parts), "--format=cri",
                                            *options, form="log").succeeded()
            self.assertTrue(result.fields == joined_plainly(parts, bool(options)))

    def test_any_cut_and_checkpoint(self):
        parts = random_parts(random.Random(1), 10)
        path = self.folder / "log"
        path.write_text(cri_text(parts))
        for options in [], ["record-start=^S"]:
            rows = harness.cut_everywhere("FROM e", path, "format=cri", *options)
            self.assertEqual(harness.Result(0, rows, "").fields,
                             joined_plainly(parts, bool(options)))

    def test_a_bad_line_between_parts_costs_only_itself(self):
        text = cri(1, "stdout", "P", "").rstrip() + "\nhello\n\n" + cri(2, "stdout", "F:x", "b")
        result = piped(text, "--format=cri")
        self.assertEqual((result.status, result.fields),
                         (3, [{"stream": "stdout", "message": "b"}]))
        self.assertIn("stdin:2: set aside: it is not a line of a CRI log", result.stderr)

    def test_a_quiet_stream_does_not_hold_the_other_back(self):
        text = "".join(f"2024-03-04T05:06:{second}Z {stream} F {message}\n"
                       for second, stream, message in [(10, "stderr", "S"), (15, "stdout", "S"),
                                                       (15, "stderr", "a"), (21, "stdout", "S"),
                                                       (21, "stderr", "b")])
        rows = piped(text, "--format=cri", "--record-start=^S").succeeded().fields
        self.assertEqual([row["message"] for row in rows], ["S\na", "S", "S", "b"])


class RecordStart(harness.WithFolder):
    def test_lines_join_whatever_their_ends(self):
        lines = ["before", " it", "S1", "  a", "", "  b", "", "S2", "S3", "c"]
        for end in "\n", "\r\n", "\r":
            path = self.folder / "log"
            path.write_bytes(end.join(lines).encode())
            rows = harness.cut_everywhere("FROM e", path, "record-start=^S")
            self.assertEqual([row["line"] for row in harness.Result(0, rows, "").fields],
                             ["before\n it", "S1\n  a\n\n  b", "S2", "S3\nc"])

    def test_a_dot_spans_lines_and_a_fault_names_the_first(self):
        result = piped("S 1\na\n\nS\nb\nS 2\n", "--record-start=^S", "--regex=^S (?<v>.*)")
        self.assertEqual(result.fields, [{"v": "1\na"}, {"v": 2}])
        self.assertIn("stdin:4: set aside: it does not match --regex", result.stderr)

    def test_syslog(self):
        result = piped("Mar  4 05:06:07 h a[1]: x\n\ty\nMar  4 05:06:08 h b: z\n",
                       "--format=syslog", r"--record-start=^\S", rules="FROM e SELECT message")
        self.assertEqual(result.succeeded().fields, [{"message": "x\n\ty"}, {"message": "z"}])

    def test_other_formats_refuse_it(self):
        for form in "csv", "jsonl", "logfmt", "cef":
            result = piped("a\n", "--format", form, "--record-start=^S")
            self.assertEqual(result.status, 2)
            self.assertIn("--record-start", result.stderr)

    def test_a_record_past_the_limit_is_set_aside_whole(self):
        filler = "x" * 1023
        count = LIMIT // 1024 + 500
        texts = {"--record-start=^S": "S1\nS2\n" + f"{filler}\n" * count + "S3\n",
                 "--format=cri": cri(0, "stdout", "F", "S1") + cri(1, "stdout", "P", filler) * count
                 + cri(2, "stdout", "F", "x") + cri(3, "stdout", "F", "S3")}
        for option, text in texts.items():
            result, _ = run_files({"in": text}, "FROM e", "in", option)
            self.assertEqual([list(row.values())[-1] for row in result.fields], ["S1", "S3"])
            self.assertEqual(result.stderr.count("limit of 16 MB"), 1)
            self.assertIn("in:2: set aside", result.stderr)

    def test_a_record_whose_end_cannot_be_told_is_set_aside(self):
        result = piped("aa\n" + "a" * 60 + "!\naaa\n", r"--record-start=^(a|aa)+\1$")
        self.assertEqual((result.status, list(result.fields[-1].values())), (3, ["aaa"]))
        self.assertIn("--record-start passed its work limit", result.stderr)

    def test_a_silence_ends_the_record(self):
        path = self.folder / "log"
        path.write_text("2024-03-04 05:06:07 a\n  b\n")
        command = [harness.COMMAND, "run", "-e", "FROM e", path, "--follow", r"--record-start=^\d"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True) as process:
            guard = threading.Timer(harness.HANG_SECONDS, process.kill)
            guard.start()
            row = process.stdout.readline()
            guard.cancel()
            process.terminate()
        self.assertEqual(harness.Result(0, row, "").fields,
                         [{"line": "2024-03-04 05:06:07 a\n  b"}])
