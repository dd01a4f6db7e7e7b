"""XML and XES from the public data, whose folder ENSUE_DATA names."""

import csv
import gzip
import os
import unittest
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import harness


def data(name):
    return Path(os.environ["ENSUE_DATA"], name)


def plain(name, value):
    is_time = value and ("date" in name or "deadline" in name or "timestamp" in name)
    return datetime.fromisoformat(value) if is_time else value or None


class DataXml(unittest.TestCase):
    def test_job_8(self):
        result = harness.on_any_threads(
            harness.ensue, "run", "-e", "return A select articles/article from S "
            "where articles/article[initPage/text()>100]", data("xml/SigmodRecord.xml"),
            "--records", "//articles", "--schema", data("xml/SigmodRecord.dtd")).succeeded()
        articles = ElementTree.fromstring(f"<all>{result.stdout}</all>")
        self.assertEqual(len(articles), 764)
        self.assertTrue(all(int(article.findtext("initPage")) > 100 for article in articles))

    def test_job_9(self):
        result = harness.on_any_threads(
            harness.ensue, "run", "-e",
            'PATTERN SEQ("register request" r, NOT decide d) BY case WITHIN 5 days',
            data("xes/running-example.xes"), "--type", "activity", "--until", "end").succeeded()
        self.assertEqual(len(result.rows), 3)

    def test_the_receipt_log_is_the_same_as_xes_and_as_csv(self):
        with gzip.open(data("xes/receipt.csv.gz"), "rt") as file:
            expected = list(csv.DictReader(file))
        expected.sort(key=lambda row: datetime.fromisoformat(row["time:timestamp"]))
        rows = harness.ensue("run", "-e", "FROM e", data("xes/receipt.xes.gz")).succeeded().rows
        self.assertEqual(len(rows), 8577)
        for row, theirs in zip(rows, expected, strict=True):
            self.assertEqual([plain(name, row.get(name)) for name in theirs],
                             [plain(name, value) for name, value in theirs.items()])

    def test_a_gps_track(self):
        path = data("xml/around-visnjan-with-car.gpx")
        rows = harness.ensue("run", "-e", "FROM p SELECT @lat, ele", path,
                             "--records", "//trkpt").succeeded().rows
        self.assertEqual([(row["_time"], row["@lat"], row["ele"]) for row in rows],
                         [(p.findtext("{*}time"), float(p.get("lat")), float(p.findtext("{*}ele")))
                          for p in ElementTree.parse(path).iterfind(".//{*}trkpt")])
