"""The logs of Zeek and the W3C, which are tables with headers of their own."""

import gzip
import random

import harness

ZEEK_START = "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n"


def zeek(path, types, *rows):
    lines = [["#path", path], ["#fields", *types], ["#types", *types.values()], *rows,
             ["#close", "2025-03-03-10-00-00"]]
    return ZEEK_START + "".join("\t".join(line) + "\n" for line in lines)


def piped(text, *options, rules="FROM e"):
    return harness.ensue("run", "-e", rules, *options, stdin=text)


JOINED = (zeek("dns", {"ts": "time", "id.orig_h": "addr", "n": "count"}, ["1.5", "192.0.2.1", "7"])
          + zeek("none", {"ts": "time"})
          + zeek("ssh", {"n": "string", "ts": "time"}, ["8", "2.5"], ["short"], ["-", "3.5"]))
IIS = ("#Software: IIS\r\n#Date: 2025-03-03 09:00:00\r\n#Fields: date time c-ip sc-status\r\n"
       "2025-03-03 09:00:00 192.0.2.1 404\r\n#Fields: time cs(User-Agent) sc-status\r\n"
       '23:59:59 "a b" 200\r\n00:00:01 a+b -\r\n23:59:58 late 1\r\n00:00:02 x 2\r\n')


class Zeek(harness.WithFolder):
    def test_types(self):
        table = [
            ("string", "42", "42"), ("string", "-", None), ("string", "(empty)", ""),
            ("string", r"\x2d", "-"), ("string", r"a\x09b\\x41\q", "a\tb\\x41\\q"),
            ("string", r"\xc3\xa9\xff\x00\x4", "é\\xff\\x00\\x4"), ("string", '"a', '"a'),
            ("enum", "tcp", "tcp"), ("addr", "::1", "::1"), ("subnet", "10.0.0.0/8", "10.0.0.0/8"),
            ("count", "18446744073709551615", 2**64 - 1), ("int", "-3", -3), ("port", "53", 53),
            ("double", "1e-06", 1e-6), ("interval", "0.250000", 0.25), ("count", "x", "x"),
            ("bool", "T", True), ("bool", "F", False), ("bool", "-", None),
            ("time", "1740992400.000001", "2025-03-03T09:00:00.000001Z"),
            ("time", "1.7409924e+09", "2025-03-03T09:00:00Z"),
            ("time", "253402300799.000000", 253402300799),
            ("set[string]", r"1,a\x2cb,-,(empty)", ["1", "a,b", None, ""]),
            ("vector[interval]", "1.5,2.0", [1.5, 2]), ("set[addr]", "(empty)", []),
            ("vector[bool]", "-", None), ("table[count]", "1", [1])]
        names = [f"c{i}" for i in range(len(table))]
        types, cells, values = zip(*table)
        text = zeek("t", {"ts": "time"} | dict(zip(names, types)), ["1.5", *cells])
        for rules in ("FROM e", "FROM e SELECT _path, ts, " + ", ".join(names)):
            self.assertEqual(piped(text, rules=rules).succeeded().fields,
                             [{"_path": "t", "ts": "1970-01-01T00:00:01.500Z"}
                              | dict(zip(names, values))])

    def test_it_is_known_whatever_it_is_called(self):
        data = zeek("t", {"ts": "time", "id.orig_p": "port"}, ["1", "80"]).encode()
        for name in ("a.log", "a.tsv", "a.txt", "a.csv", "a.log.gz"):
            (self.folder / name).write_bytes(gzip.compress(data) if "gz" in name else data)
            result = harness.ensue("run", "-e", "FROM e SELECT id.orig_p AS p", self.folder / name)
            self.assertEqual(result.succeeded().fields, [{"p": 80}])

    def test_other_separators_and_words(self):
        text = ("#separator |\n#set_separator|;\n#empty_field|E\n#unset_field|U\n#fields|a|b|c|d\n"
                "#types|set[string]|set[string]|string|string\nx,y;z|E|U|-\n")
        self.assertEqual(piped(text).succeeded().fields,
                         [{"a": ["x,y", "z"], "b": [], "c": None, "d": "-"}])

    def test_joined_logs(self):
        result = piped(JOINED, rules="FROM e SELECT _path, id.orig_h AS h, n")
        self.assertEqual(result.fields, [{"_path": "dns", "h": "192.0.2.1", "n": 7},
                                         {"_path": "ssh", "h": None, "n": "8"},
                                         {"_path": "ssh", "h": None, "n": None}])
        self.assertIn("stdin:26: set aside: it has 1 cell, and #fields names 2", result.stderr)
        result = piped(JOINED, "--type=_path", "--text=n", rules="FROM dns SELECT n")
        self.assertEqual(result.fields, [{"n": "7"}])

    def test_a_log_without_its_header_is_refused(self):
        for form in ("zeek", "w3c"):
            result = piped("1\t2\n", "--format", form)
            self.assertEqual(result.status, 2)
            self.assertRegex(result.stderr, "stdin:1: no #[fF]ields line")
            self.assertEqual(piped("#Remark: none\n", "--format", form).succeeded().rows, [])

    def test_cuts_and_checkpoints(self):
        for text in (JOINED, IIS):
            (self.folder / "in").write_bytes(text.encode())
            self.assertEqual(harness.cut_everywhere("FROM e", self.folder / "in").count("_rule"),
                             len(piped(text).rows))

    def test_threads_across_changing_headers(self):
        rng = random.Random(1)
        logs, expected = [], []
        for size in (40000, 3, 30000, 200, 20000):
            names = rng.sample(["ts", "a", "b"], 3)
            rows = [{"ts": f"{1740992400 + len(expected) + i}.000000", "a": str(rng.random()),
                     "b": "x" * rng.randrange(1, 300 if i % 99 == 0 else 9)} for i in range(size)]
            kinds = {"ts": "time", "a": "double", "b": "string"}
            logs.append(zeek(f"p{size}", {name: kinds[name] for name in names},
                             *([row[name] for name in names] for row in rows)))
            expected += [(f"p{size}", float(row["a"]), row["b"]) for row in rows]
        for rules in ("FROM e", "FROM e SELECT _path, a, b"):
            result = harness.on_any_threads(harness.run, rules, "".join(logs), form="log")
            self.assertTrue([(row["_path"], row["a"], row["b"]) for row in result.rows] == expected)


class W3c(harness.WithFolder):
    def test_fields_may_change_and_times_are_utc(self):
        result = piped(IIS, "--tz=Asia/Tokyo", "--sort", rules='FROM e SELECT "sc-status" AS s')
        self.assertEqual([(row["_time"][:19], row["s"]) for row in result.succeeded().rows],
                         [("2025-03-03T18:00:00", 404), ("2025-03-04T08:59:58", 1),
                          ("2025-03-04T08:59:59", 200), ("2025-03-04T09:00:01", None),
                          ("2025-03-04T09:00:02", 2)])

    def test_times(self):
        for text, time in [
                ("#Date: 12-Jan-1996 00:00:00\n#Fields: time\n00:34:23", "1996-01-12T09:34:23"),
                ("#Fields: time date\n01:02:03.5 2025-03-03", "2025-03-03T10:02:03.500"),
                ("#Fields: date-time,a\n2025-03-03T01:00:00Z,1", "2025-03-03T10:00:00"),
                ("#Time Format: Local\n#Fields: date time\n2025-03-03 01:00:00",
                 "2025-03-03T01:00:00")]:
            with self.subTest(text):
                row, = piped(text, "--tz=Asia/Tokyo").succeeded().rows
                self.assertEqual(row["_time"], time + "+09:00")

    def test_only_a_later_header_has_a_time(self):
        text = "#Fields: a\nx\n#Fields: date a\n2025-03-03 y\n#Fields: a date\nz 2025-03-04\n"
        (self.folder / "in").write_text(text)
        self.assertIn('"a":"z"', harness.cut_everywhere("FROM e", self.folder / "in", "sort"))

    def test_cells(self):
        for line, values in [
                ("a+b - 1.5", ["a+b", None, 1.5]), ("a b\tc\t-", ["a b", "c", None]),
                ('"a ""b""" "7" 007', ['a "b"', "7", "007"]), ("  a  b c ", ["a", "b", "c"]),
                ('"a b" c', ['"a', 'b"', "c"]), ('"a b c', ['"a', "b", "c"]),
                ('"a\tb" "-" ""', ["a\tb", None, ""])]:
            with self.subTest(line):
                self.assertEqual(piped(f"#Fields: a b c\n{line}\n").succeeded().fields,
                                 [dict(zip("abc", values))])
        self.assertEqual(piped('#Fields: a,b,c\n"x,y",,z z\n').succeeded().fields,
                         [{"a": "x,y", "b": None, "c": "z z"}])

    def test_a_table_with_comments_is_no_log(self):
        result = piped("#Date: 2025-03-03\n#Version: 2\nts,v\n1,2\n").succeeded()
        self.assertEqual(result.fields, [{"ts": 1, "v": 2}])
