"""Quotes in TSV, what is a table and what a log, and lists for load()."""

import csv
import io
import random

import harness

PLAIN_LOGS = [
    "081109 203615 148 INFO dfs.Node: got block 7",
    "17/06/09 20:10:40 INFO pool.Worker: handlers for [TERM, HUP, INT]",
    "2025-03-03 09:00:00,120 ERROR [main] a.b.C: it broke",
    "2025-03-03 09:00:00,120 - INFO  [peer:Election@774] - time out: 3200",
    "2025-03-03 09:00:00,120 ERROR",
    "2025-03-03 09:00:00 INFO app: started",
    "2025-03-03T09:00:00Z info app: started",
    "2025-03-03T09:00:00.5Z\tINFO\tserver/main.go:7\tnow listening",
    "03-17 16:13:38.811  1702  2395 D Window: a=1, b=2",
    "[Sun Dec 04 04:47:44 2005] [notice] started [ok]",
    "[    0.004000] clock: ready",
    "2016-09-28 04:30:30, Info                  CBS    Loaded a stack",
    "20171223-22:15:29:606|Steps|30002312|step changed 3579",
    "[10.30 16:49:06] web.exe - example.org:80 close, 0 bytes sent, 0 bytes received",
    "2025/03/03 09:00:00 [error] 7#7: *1 open() failed, client: 192.0.2.1, server: a",
    "WARNING:root:disk",
    "I0303 09:00:00.123456       1 main.go:12] synced",
    "2025-03-03 09:00:00 status installed libc:amd64 2.36",
    "2025-03-03 09:00:00 upgrade libc:amd64 2.35 2.36",
    "134681 node-246 unix.hw state_change 1077804742 1 it is down",
    "Starting the server on port 80",
]
KNOWN_LOGS = {
    "syslog": "Mar  3 09:00:00 h sshd[1]: a, b",
    "combined": '192.0.2.1 - - [03/Mar/2025:09:00:00 +0000] "GET / HTTP/1.1" 200 1',
    "logfmt": "level=info msg=a,b",
    "cef": "CEF:0|Acme|Gate|1.0|100|Port scan|7|src=192.0.2.1",
    "cri": "2025-03-03T09:00:00.5Z stdout F app: hello",
    "auditd": "type=LOGIN msg=audit(1741000000.123:42): pid=1",
}


def piped(text, *options, rules="FROM e"):
    return harness.ensue("run", "-e", rules, *options, stdin=text)


def values(result):
    return [list(row.values()) for row in result.succeeded().fields]


class Tsv(harness.WithFolder):
    def test_quotes(self):
        for rows, expected in [
                ('x\t"red tv\ny\tlamp\nz\ttv 32"\n', [["x", '"red tv'], ["y", "lamp"],
                                                      ["z", 'tv 32"']]),
                ('"x\ty"\n', [['"x', 'y"']]), ('x\t"', [["x", '"']]),
                ('x\t"a" or "b"\ny\t"c\n', [["x", '"a" or "b"'], ["y", '"c']]),
                ('x\t"a\nb"\n"c\nd"\t"e\t""f"""\n', [["x", "a\nb"], ["c\nd", 'e\t"f"']])]:
            with self.subTest(rows):
                self.assertEqual(values(piped("a\tb\n" + rows)), expected)
                (self.folder / "in.tsv").write_text("a\tb\n" + rows)
                self.assertEqual(harness.cut_everywhere("FROM e", self.folder / "in.tsv")
                                 .count("_rule"), len(expected))

    def test_a_long_cell_behind_a_quote_that_is_never_closed(self):
        cell = '"' + "x" * 200000
        self.assertTrue(values(piped(f"a\tb\n1\t{cell}\n")) == [[1, cell]])

    def test_a_quote_in_the_header(self):
        self.assertEqual(piped('a\t"b\n1\t2\n3\tx"\n').succeeded().fields,
                         [{"a": 1, '"b': 2}, {"a": 3, '"b': 'x"'}])
        self.assertEqual(piped('a\t"b\nc"\n1\t2\n').succeeded().fields, [{"a": 1, "b\nc": 2}])

    def test_csv_that_quotes_is_believed_with_a_warning(self):
        result = harness.run("FROM e", 'a\tb\nx\t"""q"""\ny\t"p\nq\tr"\n', form="csv")
        self.assertEqual(values(result), [["x", '"q"'], ["y", "p\nq\tr"]])
        self.assertIn(":3: warning: these 2 lines may be rows", result.stderr)

    def test_random_quotes_cost_no_row(self):
        rng = random.Random(1)
        cells = ['"a', 'a"', '"', 'a"b', '"a"b', "a", '""a', 'a""']
        rows = [[i, rng.choice(cells), rng.choice(cells)] for i in range(1, 90000)]
        text = "ts\ta\tb\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows)
        self.assertTrue(values(harness.on_any_threads(harness.run, "FROM e", text, form="tsv"))
                        == rows)

    def test_the_header_shows_the_delimiter(self):
        for form in ("csv", "tsv"):
            for delimiter in ",;\t|":
                text = io.StringIO()
                csv.writer(text, delimiter=delimiter).writerows([["k", "v"], ["a,b;c", 2]])
                for title, rules in (("", "FROM e"), ("Report\n", "FROM e SELECT k, v")):
                    self.assertEqual(values(harness.run(rules, title + text.getvalue(), form=form)),
                                     [["a,b;c", 2]])
        for text, expected in (("Sales, March\nk\tv\na\t1\n", [["a", 1]]),
                               ("name\nDoe, Jo\nRoe, Al\n", [["Doe, Jo"], ["Roe, Al"]])):
            self.assertEqual(values(harness.run("FROM e", text, form="tsv")), expected)


class LogOrTable(harness.WithFolder):
    def assert_advice(self, text, form):
        with self.subTest(text[:200]):
            result = piped(text)
            self.assertEqual((result.status, result.stdout), (2, ""))
            self.assertIn(f"looks like a log; say --format {form},", result.stderr)

    def test_plain_logs(self):
        for line in PLAIN_LOGS:
            self.assert_advice(f"{line}\n" * 2, "text")
            self.assert_advice(f"{line}\n" * 30, "text")
        self.assert_advice("worker 7 has sent 1,250 items\nworker 7 is done\n", "text")
        self.assert_advice("Starting...\n" + f"{PLAIN_LOGS[0]}\n" * 5, "text")
        self.assert_advice("Log opened\n" + f"{PLAIN_LOGS[1]}\n" * 5, "text")
        self.assert_advice(f'{PLAIN_LOGS[2]}\n  File "a", line 1, in f\n    g()\nError', "text")

    def test_a_format_is_advised_only_if_it_reads_the_lines(self):
        for form, line in KNOWN_LOGS.items():
            self.assert_advice(f"{line}\n" * 3, form)
            self.assert_advice(f"{line}\n{line}\nsomething else\n", "text")

    def test_tables(self):
        for text, count in [
                ("ip\n192.0.2.1\n", 1), ("Full name\nAda King Lovelace\nAl B Cee\n", 2),
                ("Number of visitors in 2024\n5\n6\n", 2), (f"message\n{PLAIN_LOGS[0]}\n", 1),
                ("Order date\n2025-03-03 09:00:00\n2025-03-03 09:00:01\n", 2),
                ("Exported 2025-03-03 09:00:00\nk,v\na,1\nb,2\n", 2), ("ERROR CODE,n\n1,2\n", 1),
                ("What is your name?, How old are you?\nAl, 7\n", 1)]:
            with self.subTest(text):
                self.assertEqual(len(piped(text).succeeded().rows), count)

    def test_a_sequence_of_json_is_no_table(self):
        self.assertEqual(values(piped('\x1e{"a":1}\n\x1e{"a":2}\n')), [[1], [2]])

    def test_cuts_change_no_verdict(self):
        for text, words in (("Made at 09:00:00\nk,v\na,1\n", '"v":1'),
                            (f"{KNOWN_LOGS['syslog']}\nother\n", "--format text")):
            (self.folder / "in").write_text(text)
            self.assertIn(words, harness.cut_everywhere("FROM e", self.folder / "in"))


class Lists(harness.WithFolder):
    def load(self, data, name="l.txt", rules="FROM e SELECT l", events="{}"):
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return harness.ensue("run", "-e", f"CONST l = load('{name}'); {rules}", stdin=events,
                             cwd=self.folder)

    def test_lists_as_people_save_them(self):
        text = "# Who, and why\nDoe, Jo\n\n  a b \t\n  # more\nZoë\n"
        for data in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"),
                     text.encode("utf-16"), text.strip()):
            self.assertEqual(values(self.load(data)), [[["Doe, Jo", "a b", "Zoë"]]])

    def test_entries(self):
        for entries in (["a"], ["a,b"], ["a,b", "c"], ["[::1]", "[::2]"], ["{1-2}"], ['"a', "b"],
                        ["2025-03-03 09:00:00 a b"], []):
            self.assertEqual(values(self.load("\n".join(entries) + "\n#\n")), [[entries]])

    def test_numbers_match_the_fields_that_hold_them(self):
        result = self.load("22\n007\n1.50\n", rules="FROM e WHERE v IN l",
                           events="v\n22\n7\n007\n1.50\n23\n")
        self.assertEqual(values(result), [[22], ["007"], [1.5]])

    def test_tables_and_json_stay_what_they_are(self):
        for name, text in (("t.txt", "k\tv\na\t1\n"), ("t.txt", "k, v\na, 1\n"),
                           ("t.txt", "sep=;\nk;v\na;1\n"), ("t.txt", '[{"k":"a","v":1}]')):
            self.assertEqual(values(self.load(text, name)), [[[{"k": "a", "v": 1}]]])
        self.assertEqual(values(self.load("k\na\n", "t.csv")), [[[{"k": "a"}]]])
        self.assertEqual(values(self.load('k,v\n"a\nb",1\n')), [[[{"k": "a\nb", "v": 1}]]])
        self.assertIn("not valid JSON", self.load('["a",\n"b"').stderr)
        self.assertIn("line 4", self.load("k,v\na,1\nb,2\nc\n").stderr)

    def test_bad_bytes_are_replaced_with_a_warning(self):
        for name, data, value in (("l.txt", b"Jos\xe9\n", "Jos\ufffd"),
                                  ("l.json", b'["Jos\xe9"]', "Jos\ufffd"),
                                  ("l.csv", b"k\nJos\xe9\n", {"k": "Jos\ufffd"})):
            result = self.load(data, name)
            self.assertEqual(values(result), [[[value]]])
            self.assertEqual(result.stderr.count("U+FFFD"), 1)
