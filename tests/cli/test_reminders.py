"""A run that never ends keeps giving its warnings, at a bounded rate."""

import datetime
import re
import signal
import time

import harness
from background import STEADY, Run

OFTEN = ("--remind", "50ms")


def told_counts(stderr, cause):
    """How many records the messages account for."""
    shown = len(re.findall(rf"set aside(?: for rule \w+)?: .*{cause}.*\n  ", stderr))
    more = re.findall(rf"(\d+) more records? \w+ set aside.*{cause}", stderr)
    return shown + sum(map(int, more))


class Reminders(harness.WithFolder):
    def follow(self, rules, text, *options, name="in.csv"):
        self.name = name
        self.append(text)
        return Run(self, rules, name, "--follow", *STEADY, *options)

    def append(self, text):
        with open(self.folder / self.name, "ab") as file:
            file.write(text.encode("latin-1"))

    def assert_repeats(self, run, words, more=""):
        run.until(lambda: self.append(more) or run.stderr.count(words) >= 3)

    def test_every_record_is_accounted_for_after_each_restart(self):
        faults = "".join(f"{n}{',x' * (2 + n % 3)}\nday {n},1\n" for n in range(2500))
        for start, header in enumerate(["ts,v\n1,1\n2,1\n", "", ""], 1):
            run = self.follow("FROM e", header + faults, "--state", "state", *OFTEN)
            for cause in "cells", "time":
                run.until(lambda: told_counts(run.stderr, cause) == 2500)
            result = run.stop()
            self.assertIn(f"{5000 * start} records were set aside", result.stderr)
            self.assertRegex(result.summary, f"^2 events, 2 rows, {5000 * start} records set")
            self.assertEqual(result.status, 3)
        run = self.follow("FROM e", "3,1\n", "--state", "state").printed(1)
        self.assertRegex(run.stop().succeeded().summary, "^3 events, 3 rows")

    def test_the_rate_is_bounded_and_a_new_cause_is_shown_at_once(self):
        run = self.follow("FROM e", "ts,v\n1,1\n" + "1,2,3\n" * 5000 + "never,1\n" * 70 + "2,1\n",
                          "--remind", "1h", "--state", "state").printed(2)
        self.assertEqual(run.stderr.count("it has 3 cells, and the header has 2\n  "), 10)
        self.assertEqual(run.stderr.count("\n  never,1"), 1)
        run.process.send_signal(signal.SIGHUP)
        run.said("the rules are reloaded")
        result = run.stop()
        self.assertEqual([told_counts(result.stderr, cause) for cause in ("cells", "time")],
                         [5000, 70])
        self.assertEqual((result.status, result.stderr.count(" more records")), (3, 2))

    def test_what_never_came_is_told_until_it_does(self):
        run = self.follow("FROM logn; FROM sale WHERE amuont > 0",
                          '{"ts":1,"t":"login"}\n{"ts":2,"t":"sale","amount":1}\n',
                          "--type", "t", *OFTEN, name="in.jsonl")
        self.assert_repeats(run, "the stream 'logn' got no event; did you mean 'login'?")
        self.assert_repeats(run, "the field 'amuont' never appeared in in.jsonl; did you mean")
        self.append('{"ts":3,"t":"logn"}\n{"ts":4,"t":"sale","amuont":1}\n')
        told = len(run.printed(2).stderr)
        self.assertNotIn("warning", run.stop().stderr[told:])

    def test_the_first_look_needs_no_option_and_no_event(self):
        self.follow("FROM e", "").said("the stream 'e' got no event")

    def test_an_event_that_waits_has_come(self):
        run = self.follow("FROM e SELECT absent", '{"ts":1}\n', "--lateness", "1h", *OFTEN,
                          name="in.jsonl")
        self.assert_repeats(run, "never appeared")
        self.assertNotIn("got no event", run.stderr)

    def test_counts_are_told_again_when_they_have_grown(self):
        run = self.follow("p = PATTERN SEQ(e a, e b) BY k WITHIN 1 s; FROM absent",
                          '{"ts":1,"t":"e","k":null}\n{"ts":1}\n', "--type", "t", *OFTEN,
                          name="in.jsonl")
        self.assert_repeats(run, "got no event")
        self.assertEqual(run.stderr.count("rule p has ignored 1 event for a null key"), 1)
        self.assertEqual(run.stderr.count("1 record had no 't'"), 1)
        self.append('{"ts":1,"t":"e"}\n{"ts":1}\n')
        run.said("ignored 2 events")
        run.said("2 records had no 't'")

    def test_warnings_about_records_come_again(self):
        for threads in harness.THREADS:
            run = self.follow("FROM e BY k SELECT sum(v + 1) OVER 2 EVENTS AS s", "ts,k,v\n",
                              *OFTEN, *threads, name=f"{threads[1]}.csv")
            self.assert_repeats(run, "v is 'high', which is not a number", "1,a,high\n")
            self.assert_repeats(run, "were read as U+FFFD", "1,\xff,1\n")

    def test_records_that_xml_never_has(self):
        run = self.follow("FROM e", "<log><item/><item/>", "--records", "/log/iten", *OFTEN,
                          name="in.xml")
        self.assert_repeats(run, "--records /log/iten matched no element; did you mean 'item'?")

    def test_an_input_with_no_readable_record(self):
        run = self.follow("FROM e", "{a\n{b\n", *OFTEN, name="in.jsonl")
        self.assert_repeats(run, "no record could be read, of 2 so far; for the first, it is not")

    def test_events_that_are_dated_ahead(self):
        for minutes, options, ending in [(30, (), "as in --tz \\+00:30"), (22, (), "wall clock"),
                                         (60, ("--tz", "-03:00"), "as in --tz -02:00"),
                                         (120, (), "as in --tz \\+02:00")]:
            local = time.time() + 60 * minutes - 1 - (3 * 3600 if options else 0)
            text = datetime.datetime.fromtimestamp(local, datetime.UTC).strftime("%F %T")
            run = self.follow("FROM e", f"ts,v\n{text},1\n", *OFTEN, *options,
                              name=f"{minutes}.csv")
            run.until(lambda: re.search(f"(?m)dated .*{ending}$", run.stderr))

    def test_a_run_that_ends_has_no_clock_in_its_messages(self):
        result = harness.run("FROM e", "ts,v\n1,1\n" + "1,2,3\n" * 50 + "never,1\n", form="csv")
        self.assertEqual(result.stderr.count(": set aside: "), 10)
        self.assertNotIn("more record", result.stderr)
