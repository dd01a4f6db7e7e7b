"""JSON as it is really saved: odd values, any case of keys, any layout, and wrappers."""

import json
import os
import random
import unittest

import harness

MEGABYTE = 1 << 20
ROUNDS = int(os.environ.get("ENSUE_ROUNDS", 20))
ROWS = [{"n": 1}, {"n": 2}, {"n": 3}]


def read(text, *options, rules="FROM e", form="json"):
    return harness.run(rules, text, "--time", "row", *options, form=form)


class Reading(harness.WithFolder):
    def check(self, text, rows, causes=(), records=None, form="json"):
        """With any cuts and checkpoints. Each cause is a line and a part of its message."""
        result = read(text, *(("--records", records) if records else ()), form=form)
        self.assertEqual((result.fields, result.status), (rows, 3 if causes else 0), result.stderr)
        messages = [line for line in result.stderr.split("\n") if ": set aside: " in line]
        self.assertEqual(len(messages), len(causes), result.stderr)
        for message, (line, cause) in zip(messages, causes):
            self.assertIn(f":{line}: set aside: ", message)
            self.assertIn(cause, message)
        path = self.folder / f"events.{form}"
        path.write_bytes(text.encode())
        harness.cut_everywhere("FROM e SELECT _line AS line, *", path, "time=row",
                               *([f"records={records}"] if records else []))


class Values(unittest.TestCase):
    def check(self, written, value):
        """Among records of its layout, alone and nested, by name and in the whole record."""
        plain = '{"a":0,"b":{"c":[0]},"z":1}\n'
        text = (plain * 2 + plain.replace("0", written) * 40 + plain)
        rows = [{"a": v, "b": {"c": [v]}, "z": 1} for v in [0, 0] + [value] * 40 + [0]]
        for rules in "FROM e", "FROM e SELECT a, b, z":
            result = read(text, rules=rules, form="jsonl").succeeded()
            self.assertEqual(result.fields, rows)
        return result.stderr

    def test_what_is_not_finite_is_null(self):
        for word in "NaN", "Infinity", "-Infinity", "nan", "inf", "-inf", "-NaN", "+Inf":
            with self.subTest(word):
                self.assertEqual(self.check(word, None), "")
                self.check(f'"{word}"', word)

    def test_other_words_are_set_aside(self):
        for word in "nul", "NaNs", "in", "None", "-", "+1", "infinit", "undefined":
            result = read('{"a":1}\n{"a":1}\n{"a":%s}\n' % word, form="jsonl")
            self.assertEqual((result.status, len(result.rows)), (3, 2), word)

    def test_half_a_surrogate_pair(self):
        for written, value in ((r"x\ud800", "x\ufffd"), (r"\uDC00x", "\ufffdx"),
                               (r"\ud83d\ud83d\ude00\n", "\ufffd\U0001f600\n"),
                               (r"\ud800\u0041", "\ufffdA"), (r"\ude00\ud83d", "\ufffd\ufffd")):
            with self.subTest(written):
                self.assertEqual(self.check(f'"{written}"', value).count(":3: warning: "), 1)
        self.assertEqual(read(r'{"k\ud800":1}').fields, [{"k\ufffd": 1}])

    def test_no_string_hides_its_event(self):
        for written, value in (("a\tb\x01\x1b\\n", "a\tb\x01\x1b\n"), (r"a\u0000b", "a\0b"),
                               (r"C:\Users\nina\bin", r"C:\Users\nina\bin"),
                               (r"\\host\share", r"\\host\share"), (r"\x22 \"q\"", r'\x22 "q"'),
                               (r"\u12", r"\u12"), ("a\rb", "a\rb")):
            with self.subTest(written):
                self.assertEqual(self.check(f'"{written}"', value), "")

    def test_no_number_hides_its_event(self):
        for number in "1e999", "-1e999", "1e-999", "9" * 400:
            result = read('{"a":%s,"b":1}' % number, rules="FROM e WHERE b = 1")
            self.assertEqual(len(result.succeeded().rows), 1)

    def test_what_lies_too_deep_is_text(self):
        inner = '{"k":' * 1000 + '"\\"}"' + "}" * 1000
        record = '{"a":' + "[" * 199 + inner + "]" * 199 + ',"b":1}'
        for text in record, f"[{record}]":
            row, = read(text).succeeded().fields
            value = row["a"]
            for _ in range(199):
                value, = value
            self.assertEqual((value, row["b"]), (inner, 1))

    def test_mended_text_fields_outlive_the_next_record(self):
        text = "".join('{"id":%d.50,"s":"\t"}\n' % n for n in range(3))
        self.assertEqual(read(text, "--text", "id", rules="FROM e SELECT id").fields,
                         [{"id": "0.50"}, {"id": "1.50"}, {"id": "2.50"}])


def member(record, name):
    alike = [key for key in record if key.lower() == name.lower()]
    return record[name] if name in record else record[alike[0]] if len(alike) == 1 else None


def at_path(value, path):
    if isinstance(value, list):
        return [at_path(item, path) for item in value]
    if not isinstance(value, dict):
        return None
    ways = [member(value, path)] + [at_path(member(value, path[:dot]), path[dot + 1:])
                                    for dot, letter in enumerate(path) if letter == "."]
    return next((way for way in ways if way is not None), None)


def random_record(rng, depth=0):
    def value():
        kind = rng.randrange(6 if depth < 2 else 3)
        return (None if kind == 0 else rng.randrange(100) if kind < 3
                else random_record(rng, depth + 1) if kind < 5 else [random_record(rng, 2)])
    keys = ["ab", "Ab", "AB", "c", "C", "ab.c", "AB.c", "x"]
    return {key: value() for key in rng.sample(keys, rng.randrange(4))}


class Keys(unittest.TestCase):
    def test_case_is_resolved_for_each_record_alone(self):
        rng = random.Random(1)
        records = [record for _ in range(1500)
                   for record in [random_record(rng)] * rng.choice([1, 1, 1, 40])]
        paths = ["ab", "c", "ab.c", "ab.c.ab"]
        rules = "FROM e SELECT " + ", ".join(f"{path} AS v{i}" for i, path in enumerate(paths))
        rows = harness.on_any_threads(harness.run, rules, records, "--time", "row").fields
        self.assertEqual(len(rows), len(records))
        for row, record in zip(rows, records):
            self.assertEqual(list(row.values()), [at_path(record, path) for path in paths], record)


class Layouts(Reading):
    def test_ways_to_save_the_same_records(self):
        for text in ("A B C", "ABC", "A,B,C\n", "A,\nB,\nC,\n", "A\nBC\n", "A\n,B\n,C",
                     "\x1eA\n\x1eB\n\x1eC\n", "A\n\ufeffB\n\ufeffC", "[A]\ufeff[B,C]",
                     "[[A,B],[],[C]]", "[A,B,C,]", "[A,B]\n[C]\n", "A\n[B,C]\n"):
            for record in '{"n":%d}', '{ "n":\n  %d\n}', '{\r\n\t"n": %d\r\n}':
                for form in "json", "jsonl", "log":
                    with self.subTest(text=text, record=record, form=form):
                        if text.startswith(("[[", "\x1e")) and form != "json":
                            continue
                        self.check(text.translate({65 + i: record % (i + 1) for i in range(3)}),
                                   ROWS, form=form)

    def test_a_first_line_that_holds_a_member(self):
        for text in '{"a": 1,\n "b": 2}\n', '{ "a": 1\n, "b": 2\n}\n':
            self.check(text * 2, [{"a": 1, "b": 2}] * 2, form="log")

    def test_a_line_that_is_cut_anywhere_costs_only_itself(self):
        line = '{"a":[{"b":"x"},{"c":{"d":1}}],"e":2}'
        lines = [part for cut in range(1, len(line)) for part in (line[:cut], '{"n":1}')]
        result = read("\n".join(lines), form="jsonl")
        self.assertEqual(result.fields, [{"n": 1}] * (len(line) - 1))
        self.assertIn(f"{len(line) - 1} records were set aside", result.stderr)

    def test_the_parts_of_an_indented_fragment_are_no_records(self):
        cut = json.dumps({"a": {"n": 8}, "b": [{"n": 9}], "c": 1}, indent=1)[:-3]
        self.check('{\n "n": 1\n}\n' + cut, ROWS[:1], [(4, "cut short")])
        self.check(cut + '\n{\n "n": 1\n}', ROWS[:1], [(1, "cut short")])

    def test_the_parts_of_a_damaged_line_are_no_records(self):
        self.check('{"a":[{"n":8}},{"n":9}]}\n{"n":1}', ROWS[:1], [(1, "not valid")], form="jsonl")

    def test_what_is_no_object(self):
        self.check('[[1,2],\n"{}",{"n":1},\nnull]', ROWS[:1],
                   [(1, "an array"), (2, "not a JSON object"), (3, "not a JSON object")])

    def test_habits_of_other_languages_are_named(self):
        self.check('{"n":1}\n{"n":[1,]}\n{\'n\':1}\n{"n":1/* one */}', ROWS[:1],
                   [(2, "a comma"), (3, "single quotes"), (4, "a comment")], form="jsonl")

    def test_objects_without_a_line_end_pass_the_limit_of_a_record(self):
        result = read(('{"s":"%s"}' % ("x" * 1000)) * 20000, "--count")
        self.assertEqual(result.succeeded().fields, [{"count": 20000}])


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind < 3:
        text = "".join(rng.choices('\\\\"{}[],: \né', k=rng.choice([1, 9, 150])))
        return rng.choice([None, -1.5, text, text])
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 3 else dict(zip(["items", "data", "k"], items))


def random_wrapper(rng, steps, records):
    if not steps:
        new = [{"n": len(records) + i, "v": random_value(rng)} for i in range(rng.randrange(4))]
        records += new
        return new[0] if len(new) == 1 else new
    if rng.random() < 0.2:
        return [random_wrapper(rng, steps, records) for _ in range(2)]
    taken = rng.randint(1, len(steps))
    key = rng.choice([bytes, bytes.upper])(".".join(steps[:taken]).encode()).decode()
    members = [(key, random_wrapper(rng, steps[taken:], records))]
    members += [(name, random_value(rng)) for name in rng.sample("abc", rng.randrange(4))]
    return dict(rng.sample(members, len(members)))


class Wrappers(Reading):
    def test_random_wrappers(self):
        for seed in range(25):
            rng = random.Random(seed)
            path, records = rng.choice(["Records", "data.items", "é.b2.c3"]), []
            text = rng.choice(["", "\n"]).join(
                json.dumps(random_wrapper(rng, path.split("."), records),
                           indent=rng.choice([None, None, 0, 2])) for _ in range(3))
            with self.subTest(seed=seed):
                result = read(text, "--records", path, rules="FROM e SELECT n, v, _line AS line")
                starts = [text.rindex("{", 0, text.index(f'"n": {record["n"]},'))
                          for record in records]
                self.assertEqual(result.succeeded().fields,
                                 [{**record, "line": text.count("\n", 0, start) + 1}
                                  for record, start in zip(records, starts)])
                if len(text) < 600:
                    self.check(text, records, records=path)

    def test_damage_gives_the_same_with_any_cuts(self):
        rng = random.Random(2)
        wrapper = {"a": ["x" * 70, {"b": '\\"'}], "r": [{"n": 1, "s": "y" * 70}, {"n": [{}]}]}
        path = self.folder / "events.json"
        for _ in range(ROUNDS):
            text = "\n".join(json.dumps(wrapper, indent=rng.choice([None, 0, 1])) for _ in "ab")
            for _ in range(rng.randint(1, 4)):
                at = rng.randrange(1, len(text))
                text = (text[:at] + rng.choice([*'{}[]",:\\\n', "\n{", "\ufeff", ""])
                        + text[at + rng.choice([0, 1, 30]):])
            path.write_bytes(text.encode())
            harness.cut_everywhere("FROM e SELECT _line AS line, *", path, "time=row",
                                   *rng.choice([[], ["records=r"], ["records=R.n"]]))

    def test_the_exact_spelling_wins(self):
        for text in '{"R":[{"n":9}],"r":[{"n":1}]}', '{"r":[{"n":1}],"R":[{"n":9}]}':
            self.check(text + '{"R":{"n":2}}{"r":null}', ROWS[:2], records="r")

    def test_a_path_that_is_not_there(self):
        self.check('{"data":{"items":[{"n":1}]}}\n{"id":1,"data":{"rows":[{}]}}\n{}', ROWS[:1],
                   [(2, "--records data.items; its keys are 'id', 'data', 'data.rows'"),
                    (3, "it is empty")], records="data.items")

    def test_members_that_are_no_objects(self):
        self.check('{"r":[1,{"n":1},\n"x",[2],{"n":x},{"n":2}]}{"r":"y"}', ROWS[:2],
                   [(1, "not a JSON object"), (2, "not a JSON object"), (2, "an array"),
                    (2, "not valid JSON"), (2, "not a JSON object")], records="r")

    def test_a_wrapper_that_is_cut_anywhere_is_reported_and_spares_the_next(self):
        line = '{"a":{"b":["x",1]},"r":[{"n":0},{"n":0,"l":[{}]}],"z":true}'
        for cut in range(1, len(line)):
            for after in [], [1], [1, 2]:
                text = line[:cut] + "".join('\n{"r":[{"n":%d}]}' % n for n in after)
                result = read(text, "--records", "r")
                with self.subTest(text):
                    self.assertIn("cut short", result.stderr)
                    self.assertEqual([row["n"] for row in result.fields if row["n"]], after)
        self.check('{"a":[1,\n{"r":{"n":1}}\n{"r":[\n{"r":{"n":2}}', ROWS[:2],
                   [(1, "cut short"), (3, "cut short")], "r")

    def test_a_broken_record_on_its_own_line_spares_its_wrapper(self):
        self.check('{"r":[\n{"n":1},\n{"n":"\n{"n":2}\n]}', ROWS[:2], [(3, "cut short")], "r")

    def test_the_limit_is_for_a_record(self):
        long = "x" * 17 * MEGABYTE
        many = ('{"s":"%s"},' % ("x" * 1000)) * 30000
        text = '{"a":"%s","b":[%s0],"r":[%s{"s":"%s"},{}]}' % (long, many, many, long)
        result = read(text, "--records", "r", "--count", "--max-memory=48MB")
        self.assertEqual(result.fields, [{"count": 30001}])
        self.assertIn("longer than the limit of 16 MB", result.stderr)
        self.assertIn("1 record was set aside", result.stderr)
        for text in '{"d":{"r":[%s{}]}}' % many, '{\n"d":{"r":[%s{}]}}' % many.replace(",", ",\n"):
            result = read(text)
            self.assertEqual(result.rows, [])
            self.assertIn("say --records d.r", result.stderr)

    def test_a_lone_wrapper_is_one_event_with_a_note(self):
        wrapper = {"tags": [{}], "data": {"items": ROWS}}
        result = read(json.dumps(wrapper)).succeeded()
        self.assertEqual(result.fields, [wrapper])
        self.assertIn("--records data.items", result.stderr)
        refused = harness.run("FROM e AGGREGATE count(*) AS n WITHIN 1 s", [wrapper])
        self.assertIn("--records data.items", refused.stderr)
        self.assertEqual(read(harness.jsonl_text([wrapper] * 2)).stderr, "")
        self.assertEqual(read(json.dumps(wrapper), rules="FROM e SELECT data.items").stderr, "")
