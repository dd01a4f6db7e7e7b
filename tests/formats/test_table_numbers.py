"""Numbers in tables, as people type them and spreadsheets show them."""

import random
import unittest

from test_inputs import dripped, piped, run_files

NOTE = "is read as a number; if it is text, say --text v"
# The delimiter, the cells of a column, their values, and what is said of them.
COLUMNS = [
    (",", ["1,250.50", "42,000", "1,234,567", "12,34,567", "7"],
     [1250.5, 42000, 1234567, 1234567, 7], ""),
    (",", ["１，２５０．５", "－３", "０７"], [1250.5, -3, "０７"], ""),
    (",", ["42,000", "1.250"], [42000, 1.25], ""),
    (",", ["$1,250", "-$5", "$-5", "($5.50)", "3", "€4"], [1250, -5, -5, -5.5, 3, "€4"], ""),
    (",", ["(3)", "4-", "−5", "1'250", "1 250"], [-3, -4, -5, 1250, 1250], ""),
    (",", ["NA", "NaN", "nan", "1", "#N/A", "<NA>", "n/a"],
     [None] * 3 + [1, None, None, "n/a"], ""),
    (",", ["NA", "NaN", "?", "2.5"], [None, None, "?", 2.5], ""),
    (",", ["NaN", "NaN"], [None, None], ""),
    (",", ["US", "NA", "None", "Nan"], ["US", "NA", "None", "Nan"], ""),
    (",", ["NA", "NA"], ["NA", "NA"], ""),
    (",", ["555 123 456", "(1)"], ["555 123 456", "(1)"], ""),
    (",", ["1,102,103", "7,8,9"], ["1,102,103", "7,8,9"], ""),
    (",", ["101,102", "101,102,103"], [101102, 101102103], NOTE),
    (",", ["1", "007", "25%", "1,23,4", "+4915112345678"],
     [1, "007", "25%", "1,23,4", "+4915112345678"], ""),
    (",", ["1", "2,5"], [1, "2,5"], "say --decimal point or --decimal comma"),
    (";", ["42.000", "7", "1.250,5", "1.234.567"], [42000, 7, 1250.5, 1234567], ""),
    (";", ["1,250", "2.5"], [1250, 2.5], ""),
    (";", ["1.250", "0.125"], [1.25, 0.125], ""),
    (";", ["1,250", "7"], [1.25, 7], ""),
    (";", ["1\xa0250,5 €", "-1,5E+03", "2.5"], [1250.5, -1500, 2.5], ""),
    (";", ["192.168.100.200", "10.0.0.1", "04.03.2025"],
     ["192.168.100.200", "10.0.0.1", "04.03.2025"], ""),
    ("\t", ["1.250", "2"], [1.25, 2], ""),
    ("\t", ["2,5", "1.250"], [2.5, 1250], NOTE),
    ("\t", ["1.250", "2,5"], [1.25, 2.5], "say --decimal point or --decimal comma"),
]


def table(delimiter, cells):
    return f"ts{delimiter}v\n" + "".join(f'1{delimiter}"{cell}"\n' for cell in cells)


def values(rows):
    return [row["v"] for row in rows]


class Numbers(unittest.TestCase):
    def test_columns(self):
        for delimiter, cells, expected, message in COLUMNS:
            with self.subTest(cells):
                text = table(delimiter, cells)
                for rules in ("FROM e", "FROM e SELECT v"):
                    result = piped(text, rules=rules).succeeded()
                    self.assertEqual(values(result.fields), expected)
                    self.assertIn(message, result.stderr)
                    self.assertEqual(bool(message), bool(result.stderr))
                self.assertEqual(values(dripped(text, 2)), expected)
                self.assertEqual(values(piped(text, "--text", "v").fields), cells)

    def test_another_column_lends_its_mark(self):
        for other, expected in (("2,5", 42000), ("2.5", 42)):
            result = piped(f"v;w\n42.000;1\n7;{other}\n", rules="FROM e SELECT v").succeeded()
            self.assertEqual((values(result.fields), result.stderr), ([expected, 7], ""))

    def test_what_stays_unclear_is_refused_until_an_option_settles_it(self):
        for delimiter, above, cell, point, comma in ((";", 5000, "42.000", 42, 42000),
                                                     ("\t", 900, "1,250", 1250, 1.25)):
            text = table(delimiter, [7] * above + [cell] + [8] * 2000)
            result = piped(text)
            self.assertEqual((result.status, len(result.rows)), (2, above))
            self.assertIn(f":{above + 2}: '{cell}' could have decimals or thousands; say --decimal",
                          result.stderr)
            for mark, expected in (("point", point), ("comma", comma)):
                rows = piped(text, "--decimal", mark).succeeded().rows
                self.assertEqual(rows[above]["v"], expected)
        self.assertEqual(values(piped(table(",", ["2,5"]), "--decimal=comma").fields), [2.5])

    def test_long_tables_with_bad_rows_among_those_looked_ahead_at(self):
        rng = random.Random(1)
        lines, expected = ["a;b;v"], []
        for i in range(30000):
            v = rng.randrange(1, 10**rng.randrange(1, 9)) + 0.5 * (i % 700 == 699) if i else 1250
            a = None if i < 900 or rng.random() < 0.1 else i
            lines.append(f"{a or 'NA'};{'x' * rng.randrange(1, 90)};{v:,}".removesuffix(".0")
                         .translate({ord(","): ".", ord("."): ","}))
            lines += ["bad"] * (i % 10000 == 5)
            expected.append({"a": a, "v": v})
        result = piped("\r\n".join(lines), rules="FROM e SELECT a, v")
        self.assertTrue(result.fields == expected)
        self.assertIn("3 records were set aside", result.stderr)

    def test_units_and_totals_are_not_taken_for_data_in_silence(self):
        units = "t.csv:2: warning: this looks like a row of units"
        totals = "t.csv:4: warning: this looks like a row of totals"
        for text, message in (("k,v\nname,kg\na,1\n", units),
                              ("k,v\na,1\nb,2\nTotal,3\n,\n", totals),
                              ("k,v\n,-\na,1\n", units),
                              ("k,v\nb,-\na,1\n", ""), ("k,v\ntotal,1\nb,2\n", "")):
            files = {"t.csv": text, "in.csv": "ts,k\n1,a\n"}
            for arguments in (["CONST t = load('t.csv'); FROM e SELECT t", "in.csv"],
                              ["FROM e SELECT v", "t.csv"]):
                result = run_files(files, *arguments)[0].succeeded()
                self.assertIn(message, result.stderr)
                self.assertEqual(bool(message), bool(result.stderr))

    def test_load_reads_numbers_in_the_same_way(self):
        files = {"t.csv": "k;v\na;42.000\nb;NA\n".encode("utf-16"), "in.csv": "k\na\nb\n"}
        rules = "CONST t = load('t.csv', 'k'); FROM e SELECT t[k].v AS v"
        self.assertIn("say --decimal", run_files(files, rules, "in.csv")[0].stderr)
        result, _ = run_files(files, rules, "in.csv", "--decimal=comma")
        self.assertEqual(values(result.succeeded().fields), [42000, None])
