"""--report, as far as it can be checked with no browser. browser_report.py has the rest."""

import re
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

import harness
import reports
from reports import report

TAGS = set("html head meta title style body h1 h2 h3 p div span b i a pre table tr td th section "
           "details summary figure figcaption svg g line path rect circle text".split())


class Page(HTMLParser):
    """Fails on a tag that reports do not use, or that is closed out of turn."""

    def __init__(self, html):
        super().__init__()
        self.open, self.elements, self.text = [], [], ""
        self.feed(html)
        assert not self.open, self.open

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS, tag
        self.elements.append((tag, dict(attributes)))
        self.open += [] if tag == "meta" else [tag]

    def handle_endtag(self, tag):
        assert self.open.pop() == tag, tag

    def handle_data(self, data):
        self.text += data

    def of_class(self, tag, name):
        return [own for kind, own in self.elements
                if kind == tag and name in own.get("class", "").split()]


def series(*values):
    return "ts,v\n" + "".join(f"{ts},{value}\n" for ts, value in enumerate(values))


class Reports(unittest.TestCase):
    def test_text_stays_text_and_nothing_is_fetched(self):
        for make in (reports.deviation, reports.pattern, reports.mining, reports.learning):
            with self.subTest(make.__name__):
                html, _ = make()
                page = Page(html)
                self.assertIn(reports.MARKUP[:40], page.text)
                links = [value for _, own in page.elements for name, value in own.items()
                         if name in ("href", "src")]
                self.assertTrue(all(link.startswith("#") for link in links), links)
                self.assertNotRegex(html, r"url\(|@import")

    def test_the_run_is_the_same_with_a_report(self):
        words = ["run", "-e", "FROM e WHERE v > 1", "--stats"]
        events = series(1, "x", 3)
        plain, reported = harness.ensue(*words, stdin=events), report(*words, events=events)[1]
        self.assertEqual(reported.stdout, plain.stdout)
        self.assertEqual(reported.stderr.split(" in place")[0], plain.stderr.split(" in place")[0])

    def test_one_spike_in_many_events_is_drawn(self):
        values = [1000 if n == 71234 else n % 2 for n in range(200000)]
        html, _ = report("run", "-e", "FROM e WHERE manhattan(v, 0) > 2000", events=series(*values))
        self.assertLess(len(html), 100000)
        path, = Page(html).of_class("path", "trend")
        points = [tuple(map(int, point)) for point in re.findall(r"(\d+) (\d+)", path["d"])]
        across, down = min(points, key=lambda point: point[1])
        self.assertEqual(down, 0)
        self.assertAlmostEqual(across, 1000 * 71234 / 200000, delta=3)

    def test_many_rules_do_not_make_it_large(self):
        rules = ";".join(f"FROM e BY v % 4 WHERE euclidean(moments(v, 4) OVER 2 EVENTS, "
                         f"moments(v, 4) OVER 5 EVENTS) > {n}" for n in range(60))
        html, _ = report("run", "-e", rules, "--count",
                         events=series(*(n * n % 103 for n in range(1500))))
        self.assertLess(len(html.encode()), 2000000)
        self.assertIn("of the rules have no section", Page(html).text)

    def test_odd_runs(self):
        for rules, events, options, words in (
            ("FROM e", "", [], "the input is empty"),
            ("FROM e WHERE v > 1", "v\n1\n2\n", [], "by line"),
            ("FROM e", series(1, 2, 3), ["--limit", "2"], "the limit on rows is reached"),
            ("FROM e WHERE manhattan(v, 0) > 1", series(1e308, -1e308, 1e-320), [], "2 alerts"),
            ("FROM e WHERE manhattan(v, 0) > 1", "ts,v\n-9e9,1\n9e9,2\n", ["--time-unit", "s"],
             "1 alert"),
            ("PATTERN e+ s WITHIN 1 h SLIDE 1 h MATCH ALL", series(*range(80)), ["--count"],
             "1.20e24"),
            ("PATTERN SEQ(e(v = 1) a, NOT e(v = 2) b) WITHIN 1 s", series(1, 3), ["--until", "end"],
             "the deadline, with no b"),
            ("return r select a/b from s", "<a><b>1</b></a>", [], "<b>1</b>"),
        ):
            with self.subTest(rules):
                html, _ = report("run", "-e", rules, *options, events=events)
                self.assertIn(words, Page(html).text)
                self.assertNotRegex(html, r"\bnan\b|\binf\b")

    def test_each_shape_of_trend(self):
        events = [{"log": n % 6, "v": n % 6 // 3 * 10 + n % 5} for n in range(60)]
        for trend, method, tag, count in (("avg(v)", "kmeans", "path", 2),
                                          ("[avg(v), max(v)]", "kmeans", "circle", 2),
                                          ("moments(v, 3)", "mean", "path", 1),
                                          ("distinct(v)", "union", "path", 0)):
            with self.subTest(trend):
                page = Page(report("mine", "--by", "log", "--trend", trend, "--using", method,
                                   events=events)[0])
                self.assertEqual(len(page.of_class(tag, "centroid")), count)
                self.assertEqual(len(page.of_class("path", "distance")), 1)

    def test_refusals_come_before_the_work(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in.csv").write_text(series(1))
            run = ["run", "-e", "FROM e", "e=in.csv"]
            for words, status, message in (
                ([*run, "--report", "./in.csv"], 2, "also uses"),
                ([*run, "-o", "out", "--report", "out"], 2, "also uses"),
                ([*run, "--report", "absent/page.html"], 1, "cannot write"),
                (["run", "-e", "FROM", "--report", "page.html"], 2, "expected"),
                (["test", "-e", "FROM e", "--report", "page.html"], 2, "goes with run"),
            ):
                result = harness.ensue(*words, cwd=folder)
                self.assertEqual((result.status, result.stdout), (status, ""))
                self.assertIn(message, result.stderr)
            self.assertEqual([path.name for path in Path(folder).iterdir()], ["in.csv"])
