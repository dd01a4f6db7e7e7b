"""Whole files that a host hands to the library, one after another or packed."""

import gzip
import io
import unittest

import harness
from python_package import ensue, needs_library
from test_table_logs import zeek


def fed(files, **options):
    with ensue.Engine("FROM e SELECT _time AS at, n", **options) as engine:
        rows = [row for text in files for row in engine.feed(io.BytesIO(text.encode()))]
        return [(row["at"][8:19].replace("T", " "), row["n"]) for row in rows + engine.finish()]


@needs_library
class Seams(unittest.TestCase):
    def test_each_zeek_log_has_its_own_columns_and_types(self):
        files = [zeek("dns", {"ts": "time", "n": "count"}, ["1.0", "7"]),
                 zeek("none", {"ts": "time"}),
                 "\ufeff" + zeek("ssh", {"n": "string", "ts": "time"}, ["8", "2.0"]),
                 zeek("ssl", {"ts": "time", "n": "bool"}, ["3.0", "T"]).split("\n#close")[0],
                 zeek("ftp", {"ts": "time"}, ["4.0"])]
        self.assertEqual(fed(files), [("01 00:00:01", 7), ("01 00:00:02", "8"),
                                      ("01 00:00:03", True), ("01 00:00:04", None)])

    def test_each_w3c_log_has_its_own_columns_and_date(self):
        files = ["#Software: IIS\r\n#Fields: date time n\r\n2025-03-03 09:00:00 1",
                 "\ufeff#Date: 2025-03-04 00:00:00\n#Fields: n time\n2 23:00:00\n",
                 "#Date: 2025-03-07 00:00:00\n#Fields: n time\n3 01:00:00\n"]
        self.assertEqual(fed(files), [("03 09:00:00", 1), ("04 23:00:00", 2), ("07 01:00:00", 3)])


@needs_library
class Packed(harness.WithFolder):
    def test_a_gzipped_xes_log_gives_all_its_traces(self):
        traces = "".join(
            f"<trace><string key='concept:name' value='case {n}'/><event>"
            f"<date key='time:timestamp' value='2020-01-01T00:{n // 60 % 60:02}:{n % 60:02}Z'/>"
            f"<int key='n' value='{n}'/></event></trace>\n" for n in range(3000))
        path = self.folder / "log.xes.gz"
        path.write_bytes(gzip.compress(f"<log>{traces}</log>".encode()))
        self.assertEqual([row["n"] for row in ensue.run("FROM e SELECT n", path)],
                         list(range(3000)))
