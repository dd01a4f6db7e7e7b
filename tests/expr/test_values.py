"""What times, durations, lists and quoted text mean, wherever a value goes."""

import itertools
import json

from harness import WithFolder, cut_everywhere, ensue, jsonl_text, on_any_threads, run

EPOCH = 1735689600  # 2025-01-01


def column(result, name):
    assert result.status == 0, result.messages
    return [json.loads(line)[name] for line in result.stdout.splitlines()]


class Values(WithFolder):
    def value(self, expression, events, *options, form="jsonl"):
        """On the last event."""
        return column(run(f"FROM e SELECT {expression} AS x", events, *options, form=form), "x")[-1]

    def check(self, table, events, *options, form="jsonl"):
        self.assertEqual({text: self.value(text, events, *options, form=form) for text in table},
                         table)

    def test_the_time_field_in_its_own_spelling(self):
        self.check({
            "time": "03/04/2025 10:00", "length(time)": 16, "hour(time)": 10,
            "time = '2025-04-03T10:00:00Z'": True, "time IN ('2025-04-03 10:00')": True,
            "time = _time": True, "time < '2025-04-04'": True, "time > '02/05/2025 00:00'": False,
            "closed - time": 172800, "date(closed)": "2025-04-05", "closed > time": True,
            "closed = '2025-04-05 10:00'": False,
        }, "time,closed\n03/04/2025 10:00,05/04/2025 10:00\n",
            "--time-format", "%d/%m/%Y %H:%M", form="csv")

    def test_the_hour_that_comes_twice(self):
        events = "time\n2025-10-26 02:30\n2025-10-26 02:59\n2025-10-26 02:30\n"
        self.check({"time - lag(time, 2)": 3600, "time = lag(time, 2)": False},
                   events, "--tz", "Europe/Berlin", form="csv")

    def test_a_date_of_digits(self):
        self.check({"date": 20240203, "date >= '2024-02-01'": True, "date > 20240202": True,
                    "weekday(date)": 6, "date - lag(date)": 29 * 86400},
                   "date\n20240105\n20240203\n", "--time-format", "%Y%m%d", form="csv")

    def test_a_date_and_a_clock(self):
        self.check({"date = '2024-01-05'": True, "hour(time)": 10, "time > '09:00'": True},
                   "date,time\n2024-01-05,10:00:00\n", form="csv")

    def test_each_input_has_its_own_order_of_day_and_month(self):
        (self.folder / "us.csv").write_text("time,due\n01/13/2025,03/04/2025\n")
        (self.folder / "eu.csv").write_text("time,due\n14/01/2025,03/04/2025\n")
        result = ensue("run", "-e", "FROM us, eu SELECT date(due) AS x", "us=us.csv", "eu=eu.csv",
                       cwd=self.folder)
        self.assertEqual(column(result, "x"), ["2025-03-04", "2025-04-03"])

    def test_a_loaded_date(self):
        (self.folder / "t.csv").write_text("k,since\na,02/04/2025\n")
        result = run(f"CONST t = load('{self.folder}/t.csv', 'k');"
                     "FROM e SELECT (time - t[k].since) / 1 d AS x", "time,k\n13/04/2025,a\n",
                     form="csv")
        self.assertEqual(column(result, "x"), [11])

    def test_an_ambiguous_date_is_named(self):
        result = run("FROM e SELECT hour(a) AS x", [{"a": "03/04/2025"}] * 2)
        self.assertEqual(column(result, "x"), [None, None])
        self.assertEqual(result.stderr.count("'03/04/2025' could have the day or the month"), 1)

    def test_a_numeric_time_field_in_each_unit(self):
        for scale, spell in itertools.product((1, 1000, 10**6, 10**9), (int, str)):
            events = [{"ts": spell(second * scale), "sent": (EPOCH + 58) * 1000}
                      for second in (EPOCH, EPOCH + 60)]
            table = {
                "ts - lag(ts)": 60 * scale, "ts - lag(ts) > 2 min": False,
                "abs(lag(ts) - ts) = 1 min": True, "3 * (ts - lag(ts)) > 2 min": True,
                "(ts - lag(ts)) / 30 s": 2, "ts + 1 s - ts": scale, "_time - ts": 0,
                "ts > '2025-01-01 00:00:59'": True, "_time - sent": 2, "_time + 5 - _time": 5,
                "ts - lag(ts) = _time - lag(_time)": True, "hour(sent)": 0,
                f"(ts - lag(ts)) / {scale} = 1 min": True,
            }
            rule = "FROM e SELECT [" + ", ".join(table) + "] AS x"
            self.assertEqual(dict(zip(table, column(run(rule, events), "x")[-1])), table)

    def test_meaning_outlasts_sorting_streams_shards_and_checkpoints(self):
        rules = ("STREAM s = FROM e LET one = 1; PATTERN SEQ(s a, s b) BY k "
                 "WHERE b.time - a.time = 1 min AND b.v > a.v WITHIN 1 h SELECT b.v AS x")
        spellings = {"csv": lambda minute: f"14.02.2025 10:0{minute}",
                     "jsonl": lambda minute: (EPOCH + 60 * minute) * 1000}
        for form, spell in spellings.items():
            events = [{"time": spell(minute), "k": "a", "v": v}
                      for minute, v in enumerate(["10", "9", "10"])]
            for options in ["--sort"], ["--lateness", "1h"], []:
                result = on_any_threads(run, rules, events, "--text", "v", *options, form=form)
                self.assertEqual(column(result, "x"), ["9"])
        path = self.folder / "e.jsonl"
        path.write_text(jsonl_text(events))
        self.assertIn('"x":"10"', cut_everywhere(rules, path))

    def test_two_texts(self):
        self.check({"a > b": True, "a > c": False, "d < e": True, "a = '10.20'": False},
                   [{"a": "10.2", "b": "9.5", "c": "n/a", "d": "14 Feb 2025", "e": "1 Mar 2025"}])

    def test_identifiers_with_an_exponent(self):
        result = run("FROM e", "id,n\n12000,1e3\n12e3,2.5\na7f301,0e1234\n", form="csv")
        self.assertEqual((column(result, "id"), column(result, "n")),
                         ([12000, "12e3", "a7f301"], [1000, 2.5, "0e1234"]))

    def test_lists(self):
        self.check({
            "k = 'b'": True, "k != 'b'": False, "k != 'c'": True, "k IN ('b', 'c')": True,
            "k NOT IN ('b')": False, "k NOT LIKE 'c%'": True, "k MATCHES ['^c', 'b$']": True,
            "contains('abc', ['x', 'bc'])": True, "upper(k) = 'A'": True, "none = 1": False,
            "none != 1": True, "n > 2": None, "n > 1": True, "n = [1, 2, NULL]": True,
            "-n * 2": [-2, -4, None], "n + [1, 2]": None, "sqrt([4, 9])": [2, 3],
            "cidr(['x', '10.0.0.1'], '10.0.0.0/8')": True,
        }, [{"k": ["a", "b"], "n": [1, 2, None], "none": []}])

    def test_a_list_of_types(self):
        events = [{"ts": second, "k": ["a", "b", "a", "other"]} for second in range(3000)]
        for options in [], ["--sort"], ["--lateness", "5s"]:
            result = run("FROM a AGGREGATE count(*) AS x; FROM b AGGREGATE count(*) AS x", events,
                         "--type", "k", *options)
            self.assertEqual(column(result, "x"), [3000, 3000])

    def test_letter_case_at_every_length(self):
        texts = ["@AZ[`az{Qé"[:count % 11] * (1 + count // 11) for count in range(44)]
        result = run("FROM e SELECT [lower(t), upper(t)] AS x", [{"t": text} for text in texts])
        self.assertEqual(column(result, "x"), [[text.lower(), text.upper()] for text in texts])

    def test_a_cell_against_quoted_text(self):
        result = run("FROM e SELECT [v = '1.10', v IN ('1.10', '2'), v != '1.1', v = 1.10, "
                     "v + 0 = '1.10'] AS x", "v\n1.1\n1.10\n", form="csv")
        self.assertEqual(column(result, "x"), [[False, False, False, True, True], [True] * 5])

    def test_an_input_without_times_leaves_the_others_theirs(self):
        (self.folder / "a.csv").write_text("ts,v\n5,1\n")
        (self.folder / "b.csv").write_text("v\n2\n")
        for stage in "WHERE v > 0", "WHEN v > 0":
            command = ("run", "-e", f"a1 = FROM a {stage} SELECT v; b1 = FROM b {stage} SELECT v",
                       "a=a.csv", "b=b.csv")
            self.assertEqual(ensue(*command, cwd=self.folder).stdout,
                             '{"_rule":"b1","v":2}\n{"_rule":"a1","_time":5,"v":1}\n')
            self.assertEqual(ensue(*command, "--to", "csv", cwd=self.folder).stdout,
                             "_rule,_time,v\nb1,,2\na1,5,1\n")
