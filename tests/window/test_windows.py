"""load(), distances, and what windows do at their edges."""

import tempfile
import unittest
from pathlib import Path

import harness


class Load(unittest.TestCase):
    def load(self, name, contents, column="", select="t"):
        """The rule file lies beside the loaded one, and the command runs elsewhere."""
        with tempfile.TemporaryDirectory() as folder:
            if contents is not None:
                Path(folder, name).write_bytes(contents.encode())
            rules = Path(folder, "rules.ensue")
            rules.write_text(f"CONST t = load('{name}'{column}); FROM e SELECT {select} AS got")
            return harness.ensue("run", rules, stdin='{"k": "2"}')

    def test_tables_as_people_save_them(self):
        rows = [{"id": 1, "rate": 0.5}, {"id": 2, "rate": None}]
        for name, contents in [
                ("t.csv", "id,rate\n1,0.5\n2,\n"),
                ("t.csv", '\ufeff"id","rate"\r\n"1","0.5"\r\n\r\n2,'),
                ("t.csv", "sep=;\nid;rate\n1;0,5\n2;\n;\n"),
                ("t.csv", "Rates\n\nid, rate\n1, 0.5\n2,\n"),
                ("t.tsv", "id\trate\n1\t0.5\n2\t\n"),
                ("t.jsonl", '{"id":1,"rate":0.5}\n{"rate":null,"id":2}\n'),
                ("t.json", '\ufeff[\r\n {"id": 1, "rate": 0.5},\r\n {"id": 2, "rate": null}\r\n]'),
                ("t", '[{"id":1,"rate":0.5},{"id":2,"rate":null}]')]:
            with self.subTest(contents):
                self.assertEqual(self.load(name, contents).succeeded().fields, [{"got": rows}])
                self.assertEqual(self.load(name, contents, ", 'id'", "t[k].id").fields,
                                 [{"got": 2}])

    def test_any_json_value(self):
        for text, value in ("3.5", 3.5), ('["a", 1]', ["a", 1]), ('{"a": {}}', {"a": {}}):
            self.assertEqual(self.load("t.json", text).succeeded().fields, [{"got": value}])

    def test_the_later_of_two_rows_with_one_key_stays(self):
        result = self.load("t.csv", "id,v\n2,a\n2,b\n", ", id", "t[k].v")
        self.assertEqual(result.fields, [{"got": "b"}])
        self.assertIn("1 row gave way", result.stderr)

    def test_damaged_files(self):
        for name, contents, column, words in [
                ("t.csv", None, "", "No such file"), ("t.csv", " \n", "", "it is empty"),
                ("t.csv", "a,b\n1,2\n3\n", "", "line 3"), ("t.json", '{"a": [1,', "", "JSON"),
                ("t.json", '1, "b": 2', "", "not valid JSON"),
                ("t.csv", "a,b\n1,2\n", ", 'c'", "row 1 has no 'c'"),
                ("t.json", '{"a": 1}', ", 'a'", "only a table")]:
            with self.subTest(contents):
                result = self.load(name, contents, column)
                self.assertEqual(result.status, 2)
                self.assertRegex(result.stderr, f"cannot load {name}: .*{words}")


class Distances(unittest.TestCase):
    def test_values(self):
        for call, a, b, expected in [
                ("euclidean(a, b)", {"x": 3, "z": 1}, {"z": 1, "y": 4}, 5),
                ("manhattan(a, b)", 2, [5], 3),
                ("chebyshev(a, b)", [1, 9], [2, 2], 7),
                ("minkowski(a, b, 400)", [0, 0], [1000, 1], 1000),
                ("minkowski(a, b, 0)", 1, 2, None),
                ("manhattan(a, b)", None, [1], None),
                ("manhattan(a, b)", [1, None], [1, 2], None),
                ("jensen_shannon(a, b)", {"x": 7}, {"y": 1}, 1),
                ("jensen_shannon(a, b)", [1, 3], [0.25, 0.75], 0),
                ("jensen_shannon(a, b)", [0, 0], [1, 0], None),
                ("jaccard(a, b)", [2, 1, 1], {"2": 0, "3": 0}, 2 / 3),
                ("jaccard(a, b)", [], [], 0),
                ("gaps(a, b)", {"x": 1, "y": None}, {"z": 2}, {"x": 1, "y": None, "z": 2}),
                ("exceeds(a, b)", [1, 5], [2, 5], False),
                ("exceeds(a, b)", [None, 5], 4, True),
                ("exceeds(a, b)", [None, 5], 6, None),
                ("nearest(manhattan, a, b)", 5, [1, None, 7], 2),
                ("nearest(manhattan, a, b)", 5, [], None)]:
            with self.subTest(call, a=a, b=b):
                row, = harness.run(f"FROM e SELECT {call} AS d", [{"a": a, "b": b}]).fields
                self.assertTrue(harness.close(row["d"], expected), row)

    def test_wrong_shapes(self):
        for b, words in ([1, 2, 3], "a list of 3"), ({"x": 1}, "a map"), (1, "a single value"):
            result = harness.run("FROM e SELECT euclidean([1, 2], b)", [{"b": b}])
            self.assertEqual(result.status, 3)
            self.assertRegex(result.stderr, f"events.jsonl:1: .*got a list of 2 and {words}")


class Windows(unittest.TestCase):
    def test_refusals(self):
        for rules, words in [
                ("FROM e WHERE x OVER 5 min > 1", "OVER follows an aggregate"),
                ("FROM e WHERE avg(x) OVER 5 > 1", "say what this counts"),
                ("FROM e WHERE avg(x) OVER 0 EVENTS > 1", "could hold no row"),
                ("FROM e WHERE avg(x) OVER 1 s OFFSET ALL > 1", "could hold no row"),
                ("FROM e WHERE ewma(x, 0.5) OVER 1 min > 1", "only OVER ALL"),
                ("FROM e WHERE lag(x, 1, 2) > 1", "lag takes a value"),
                ("PATTERN e(x > lag(x)) a WITHIN 1 s", "in a STREAM rule above"),
                ("FROM e AGGREGATE avg(x) OVER 1 min", "in a LET after AGGREGATE"),
                ("FROM e AGGREGATE x", "needs an aggregate"),
                ("FROM e AGGREGATE count(*) WITHIN ALL", "leave WITHIN out"),
                ("FROM e AGGREGATE count(*) WITHIN 0 s", "longer than 0"),
                ("FROM e AGGREGATE count(*) WITHIN 1 day SLIDE 1 ms", "use a longer SLIDE"),
                ("FROM e AGGREGATE ewma(x, 0.5) WITHIN 2 s SLIDE 1 s", "windows that overlap"),
                ("FROM e WHERE x IN load('t.json')", "load stands in a CONST")]:
            with self.subTest(rules):
                result = harness.ensue("check", "-e", rules)
                self.assertEqual(result.status, 2)
                self.assertIn(words, result.stderr)

    def test_keys_are_freed_once_their_windows_have_passed(self):
        events = "ts,k\n" + "".join(f"{i},key{i}\n" for i in range(60000))
        for rule, status in [("BY k WHERE count(*) OVER 5 s OFFSET 2 s > 0", 0),
                             ("BY k AGGREGATE median(ts) WITHIN 10 s SLIDE 5 s", 0),
                             ("BY k FORGET AFTER 5 s WHERE lag(ts) > 0", 0),
                             ("BY k WHERE lag(ts) > 0", 1)]:
            result = harness.run(f"FROM e {rule}", events, "--count", "--max-memory=8MB",
                                 form="csv")
            self.assertEqual(result.status, status, f"{rule}\n{result.stderr}")

    def test_fill_ends_where_the_key_is_forgotten(self):
        events = [{"ts": 5, "k": "a"}, {"ts": 75, "k": "a"}]
        for forget, counts in [("", [1, 0, 0, 0, 0, 0, 0, 1]), ("FORGET AFTER 20 s", [1, 0, 0, 1])]:
            rows = harness.run(f"FROM e BY k {forget} AGGREGATE count(*) AS n WITHIN 10 s FILL",
                               events).succeeded().rows
            self.assertEqual([row["n"] for row in rows], counts)
            self.assertEqual([row["_window"] for row in rows[:2] + rows[-1:]], [0, 10, 70])

    def test_the_last_windows_feed_later_rules(self):
        rules = """STREAM tens = FROM e AGGREGATE sum(x) AS s WITHIN 10 s;
                   STREAM minutes = FROM tens AGGREGATE max(s) AS m WITHIN 1 min;
                   rise = PATTERN SEQ(minutes a, minutes b) WHERE b.m > a.m WITHIN 1 h SELECT b.m;
                   total = FROM minutes AGGREGATE sum(m) AS m"""
        events = [{"ts": ts, "x": x} for ts, x in [(1, 1), (55, 2), (59, 3), (61, 7)]]
        self.assertEqual([(row["_rule"], row["m"]) for row in harness.run(rules, events).rows],
                         [("rise", 7), ("total", 12)])
