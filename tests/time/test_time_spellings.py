"""How times are spelled: with no format, with --time-format, and without years."""

import json
import random
import re
import unittest
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import harness

UTC = timezone.utc


def read(cells, *options):
    """Runs a rule that needs times on one record for each cell."""
    text = "".join(json.dumps({"ts": cell, "n": n}) + "\n" for n, cell in enumerate(cells))
    return harness.run("FROM e SELECT n, _time - '1970-01-01' AS since", text, "--sort", *options)


def times(cells, *options):
    """Each cell's time as the command prints it, or None if its record was set aside."""
    result = read(cells, *options)
    found = {row["n"]: row["_time"] for row in result.rows}
    return [found.get(n) for n in range(len(cells))]


def printed(moment):
    text = f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}"
    return re.sub(r"\.000000$|000$", "", text) + "Z"


def random_moment(rng, first=1900, last=2100):
    """Often near a new year, where weeks are hardest."""
    day = rng.randrange(-8, 8) if rng.random() < 0.4 else rng.randrange(365)
    return datetime(rng.randint(first, last), 1, 1, tzinfo=UTC) + timedelta(
        days=day, seconds=rng.randrange(86400), microseconds=rng.randrange(10**6))


class Tables(unittest.TestCase):
    maxDiff = None

    def check(self, table, *options):
        found = times(list(table), *options)
        wrong = [(cell, time, table[cell]) for cell, time in zip(table, found)
                 if time != table[cell]]
        self.assertEqual(wrong[:5], [])


class WithoutFormat(Tables):
    def test_dates(self):
        self.check(dict.fromkeys([
            "2001-06-11", "2001/6/11", "2001.06.11", "2001-W24-1", "2001W241", "2001-W24",
            "2001W24", "2001-162", "2001 6 11", "2001 Jun 11", "2001-Jun-11", "11-Jun-01",
            "11 Jun 01", "11JUN2001", "Jun 11, 01", "Jun-11-01", "June 11th, 2001", "11.06.2001",
            "Mon, 11 June 2001", "2001-06-11Z", "2001-06-10T24:00:00", " 2001-06-11 ",
        ], "2001-06-11T00:00:00Z"))

    def test_clocks(self):
        self.check(dict.fromkeys([
            "2001-W24-1T13:20", "2001W241T1320Z", "2001-162T13:20:00", "2001162T132000",
            "2001-162 15:20+02:00", "2001-06-11 1:20 PM", "2001-06-11 01:20:00 pm",
            "2001-06-11 1:20PM", "2001-06-11 1:20 p.m.", "2001-06-11 1:20 p. m.",
            "2001-06-11 1:20\u202fPM", "2001-06-11 1:20\u00a0PM", "2001-06-11 13:20 PM",
            "Jun 11 1:20 PM 2001", "Jun 11 9:20 AM EDT 2001", "11 Jun 13:20:00 2001",
            "June 11, 2001 at 1:20 PM", "Jun 11, 2001, 6:20:00\u202fAM PDT", "11.06.01 13:20",
            "2001-06-11 2:20 PM +0100", "2001-06-11 23:20 AEST", "20010611-13:20:00:000",
            "2001-06-11 15:20 GMT+2", "Mon Jun 11 15:20:00 2001 +0200", "2001 6 11 13:20",
        ], "2001-06-11T13:20:00Z"))
        self.check({
            "2001-06-11 1 PM": "2001-06-11T13:00:00Z", "2001-06-11 12am": "2001-06-11T00:00:00Z",
            "Jun 11, 2001 12 PM": "2001-06-11T12:00:00Z",
            "2001-06-11 1:20:30.5 pm": "2001-06-11T13:20:30.500Z",
            "2001-06-11 13:20:30,1234567891": "2001-06-11T13:20:30.123456789Z",
            "2016-12-31T23:59:60Z": "2017-01-01T00:00:00Z",
        })

    def test_what_is_no_time(self):
        self.check({"2001-06-11": "2001-06-11T00:00:00Z"} | dict.fromkeys([
            "2001-W53-1", "2001-W00-1", "2001-W24-8", "2001-366", "2001-000", "2001-02-29",
            "2001-06-31T00:00:00Z", "2001-13-01T00:00:00Z", "2001-06-11T24:00:01Z",
            "2001-06-11T13:60:00Z", "2001-06-11T13:20:00+24:00", "2001-06-11T13:20:00+01:60",
            "2001-06-11 13:20 AM", "2001-06-11 0:20 PM", "2001-06-11 13", "2001-06-11 13:20 INFO",
            "2001-06-11 13:20 CST", "Mar-25", "Mar 4 25", "10.11.12", "13/13/2001", "3/4/5",
            "1677-01-01T00:00:00Z", "2262-01-01T00:00:00Z", "2001-06-1xT13:20:00Z",
        ]))

    def test_random_times_in_iso_8601(self):
        rng = random.Random(1)
        table = {}
        for _ in range(3000):
            moment = random_moment(rng, 1680, 2259)
            local = moment.astimezone(timezone(timedelta(minutes=rng.randint(-840, 840))))
            day = rng.choice(["%Y-%m-%d", "%Y-%m-%d", "%G-W%V-%u", "%GW%V%u", "%Y-%j", "%Y%m%d"])
            cell = local.strftime(day) + rng.choice("T ") + local.timetz().isoformat()
            table[cell] = printed(moment)
        self.check(table)

    def test_the_abbreviations_of_the_named_zone(self):
        for zone, table in {
            "America/Chicago": {
                "2025-01-10 06:00 CST": "2025-01-10T06:00:00-06:00",
                "2025-07-10 06:00 CST": "2025-07-10T07:00:00-05:00",
                "2025-11-02 01:10 CST": "2025-11-02T01:10:00-06:00",
                "2025-11-02 01:30 CDT": "2025-11-02T01:30:00-05:00",
                "2100-07-10 06:00 CDT": "2100-07-10T06:00:00-05:00",
                "2025-01-10 06:00 UTC": "2025-01-10T00:00:00-06:00",
                "2025-01-10 06:00 IST": None},
            "Asia/Shanghai": {
                "Fri, 10 Jan 2025 06:00 CST": "2025-01-10T06:00:00+08:00",
                "1988-07-10 06:00 CDT": "1988-07-10T06:00:00+09:00",
                "2025-07-10 06:00 CDT": "2025-07-10T19:00:00+08:00"},
            "Asia/Kolkata": {"Fri Jan 10 06:00:00 IST 2025": "2025-01-10T06:00:00+05:30"},
            "Europe/Dublin": {"2025-07-10 06:00 IST": "2025-07-10T06:00:00+01:00"},
            "Europe/London": {"2025-07-10 06:00 BST": "2025-07-10T06:00:00+01:00"},
            "Europe/Moscow": {"2013-07-10 06:00 MSK": "2013-07-10T06:00:00+04:00",
                              "2015-07-10 06:00 MSK": "2015-07-10T06:00:00+03:00"},
        }.items():
            with self.subTest(zone):
                self.check(table, "--tz", zone)

    def test_random_times_with_their_zones_abbreviations(self):
        rng = random.Random(2)
        for zone in ("America/Chicago", "Europe/London", "Australia/Adelaide", "Asia/Jerusalem",
                     "America/Sao_Paulo", "Asia/Manila", "America/Havana"):
            moments = [random_moment(rng, 1975, 2060).replace(microsecond=0).astimezone(
                ZoneInfo(zone)) for _ in range(300)]
            for options in ([], ["--time-format", "%a %b %e %T %Z %Y"]):
                with self.subTest(zone, options=options):
                    self.check({f"{moment:%a %b %e %T %Z %Y}": moment.isoformat()
                                for moment in moments}, "--tz", zone, *options)

    def test_a_year_of_two_digits_is_at_most_five_years_ahead(self):
        years = range(date.today().year - 93, date.today().year + 5)
        table = {f"4-Mar-{year % 100:02}": f"{year}-03-04T00:00:00Z" for year in years}
        self.check(table)
        self.check(table, "--time-format", "%d-%b-%y")

    def test_dates_with_slashes(self):
        self.check({"3/3/2025": "2025-03-03T00:00:00Z", "14/3/25 1:20 PM": "2025-03-14T13:20:00Z",
                    "15-03-2025": "2025-03-15T00:00:00Z"})
        self.check({"3/4/2025": "2025-03-04T00:00:00Z", "3/14/2025": "2025-03-14T00:00:00Z"})
        self.check({"3/4/25 1 PM": "2025-04-03T13:00:00Z", "14/4/25": "2025-04-14T00:00:00Z",
                    "2/30/25": None})

    def test_the_formats_offered_for_an_ambiguous_date_read_it(self):
        for cell, clock in {
            "3/4/2025": "00:00:00", "03-04-25 13:20": "13:20:00", "3/4/25 1:20:30 PM": "13:20:30",
            "Tue 3/4/2025, 1\u202fp.m. EST": "18:00:00", "3/4/2025T132030Z": "13:20:30",
            "3/4/2025 13:20:30,25 +01:00": "12:20:30.250",
        }.items():
            with self.subTest(cell):
                refusal = read([cell])
                self.assertEqual(refusal.status, 2)
                offered = re.findall(r"'(%[^']*)'", refusal.stderr)
                found = sorted(times([cell], "--time-format", form)[0] for form in offered)
                self.assertEqual(found, [f"2025-03-04T{clock}Z", f"2025-04-03T{clock}Z"])

    def test_an_unknown_abbreviation_names_the_cure(self):
        for name in ("CST", "IST", "ChST", "WITA"):
            self.assertIn("--tz", read([f"2025-01-10 06:00:00 {name}"]).stderr)


class WithFormat(Tables):
    def test_directives(self):
        for form, cell, expected in [
            ("%m/%d/%Y %I:%M:%S %p", "6/11/2001 12:20:30 AM", "2001-06-11T00:20:30"),
            ("%m/%d/%Y %r", "6/11/2001 1:20:30.25\u202fpm", "2001-06-11T13:20:30.250"),
            ("%F %H:%M %p", "2001-06-11 1:20 PM", "2001-06-11T13:20:00"),
            ("%F %H:%M %p", "2001-06-11 13:20 PM", "2001-06-11T13:20:00"),
            ("%F %H:%M %p", "2001-06-11 13:20 AM", None),
            ("%F %I:%M %p", "2001-06-11 13:20 PM", None),
            ("%j %T %Y", "162 13:20:30 2004", "2004-06-10T13:20:30"),
            ("%Y %j", "2001 366", None),
            ("%j %R", "060 10:00", "2024-02-29T10:00:00"),
            ("%G-%V", "2020-53", "2020-12-28T00:00:00"),
            ("%G-%V", "2021-53", None),
            ("%Y %W", "2025 09", "2025-03-03T00:00:00"),
            ("%Y %U", "2025 00", "2025-01-01T00:00:00"),
            ("%b %d %T %Z %Y", "Mar 04 05:06:07 PST 2025", "2025-03-04T13:06:07"),
            ("%Z %F", "XYZ 2025-03-04", None),
            ("%F %T %z %Z", "2025-03-04 05:06:07 +0800 CST", "2025-03-03T21:06:07"),
            ("%F %T %Z%z", "2025-03-04 05:06:07 GMT+0100", "2025-03-04T04:06:07"),
            ("%F %T %Z", "2025-03-04 05:06:07 GMT+1", "2025-03-04T04:06:07"),
            ("%F %T%:z", "2025-03-04 05:06:07-03:30", "2025-03-04T08:36:07"),
            ("%FT%T%z", "2025-03-04T05:06:07.5Z", "2025-03-04T05:06:07.500"),
            ("%F %T%z", "2025-03-04 05:06:07", None),
            ("%Y%m%d-%H:%M:%S:%f", "20171223-22:15:29:606", "2017-12-23T22:15:29.606"),
            ("%Y%m%d%H%M%S%f", "20171223221529606", "2017-12-23T22:15:29.606"),
            ("%F %T.%f", "2017-12-23 22:15:29", "2017-12-23T22:15:29"),
            ("%F %T.%3f", "2017-12-23 22:15:29,123456789012", "2017-12-23T22:15:29.123456789"),
            ("%T.%d.%m.%Y", "22:15:29.23.12.2017", "2017-12-23T22:15:29"),
            ("%d%bT%H %Y", "04SepT05 2025", "2025-09-04T05:00:00"),
            ("%d %b %Y", "4 Sept 2025", "2025-09-04T00:00:00"),
            ("%s", "1741064767.5", "2025-03-04T05:06:07.500"),
            ("%s.%f", "-1.25", "1969-12-31T23:59:58.750"),
            ("%s", "9" * 30, None),
            ("%Y年%m月%d日 100%%", "2025年3月4日 100%", "2025-03-04T00:00:00"),
            ("%Y%m", "202503", "2025-03-01T00:00:00"),
            ("%H:%M", "05:06", "1970-01-01T05:06:00"),
            ("%F", "2025-03-04 05:06", None),
        ]:
            with self.subTest(form=form, cell=cell):
                self.check({cell: expected and expected + "Z"}, "--time-format", form,
                           "--year", "2024")

    def test_formats_that_are_refused(self):
        for form, cause in {
            "%Y-%q": "unknown directive %q", "%F %T.%3N": "say %f", "%F %é": "directive %é",
            "%F %": "middle of a directive", "%Y-%V-%u": "%V without %G", "%G-%m": "%G without %V",
            "%F %p": "%p without an hour", "%F %I:%M": "%I without %p", "%U %a": "without a year",
            "%a %R": "weekday without", "%F %R.%f": "without %S", "%Z": "no directive",
        }.items():
            with self.subTest(form):
                result = read(["2025"], "--time-format", form)
                self.assertEqual(result.status, 2)
                self.assertIn(cause, result.stderr)

    def test_random_formats(self):
        dates = ["%Y %m %d", "%F", "%D", "%x", "%C %y %b %e", "%y %B %-d %A", "%Y %h %_d %a",
                 "%Y %j", "%y %-j", "%G %V %u", "%g %V %a", "%G %V %w", "%Y %U %w", "%Y %W %u",
                 "%Y %U %A", "%Y %W %a", "%EY %Om %Od", "%Y %^b %0e", "%Y%m%d", "%F %V %G %j"]
        clocks = ["%T", "%X", "%r", "%R %S", "%H %M %S", "%k %M %S", "%I %M %S %p",
                  "%l %-M %_S %P", "%H %M %S %p", "%H%M%S", "%OH %OM %OS"]
        rng = random.Random(3)
        for _ in range(120):
            whole = rng.choice([f"{rng.choice(dates)} {rng.choice(clocks)}"] * 12 + ["%c", "%s"])
            zone = "" if whole == "%s" else rng.choice(["", "%z", "%Z"])
            parts = f"{whole} {zone} {rng.choice(['', '%f'])}".split()
            rng.shuffle(parts)
            form = "".join(part + rng.choice([" ", "|", "_", "%n", "%t", " %% ", ";"])
                           for part in parts) + "end"
            table = {}
            for _ in range(40):
                moment = random_moment(rng, 1971, 2025)
                moment = moment if "%f" in form else moment.replace(microsecond=0)
                local = moment.astimezone({
                    "": UTC, "%z": timezone(timedelta(minutes=rng.randint(-840, 840))),
                    "%Z": ZoneInfo(rng.choice(["UTC", "Europe/Paris", "America/Denver"]))}[zone])
                cell = local.strftime(form.replace("%s", str(int(moment.timestamp()))))
                table[cell] = printed(moment)
            with self.subTest(form):
                self.check(table, "--time-format", form)


class WithoutYears(unittest.TestCase):
    def test_series(self):
        """Each time is followed by its year, counted from the first one's."""
        for name, series in {
            "a new year": "Dec 30 10:00 0, Dec 31 23:59 0, Jan 1 00:00 1, Jan 2 00:00 1",
            "after a holiday": "Dec 15 10:00 0, Dec 15 10:01 0, Jan 1 00:00 1, Jan 2 00:00 1",
            "stragglers": "Dec 31 23:58 0, Jan 1 00:00 1, Dec 31 23:59 0, Jan 1 00:01 1",
            "a boot": "Sep 10 01:00 0, Jan 1 00:00 0, Sep 10 01:02 0, Jan 5 00:00 1",
            "a boot in November": "Nov 20 01:00 0, Nov 20 01:01 0, Jan 1 00:00 0, Nov 20 01:02 0",
            "a boot in spring": "Mar 10 01:00 0, Jan 1 00:00 0, Mar 10 01:02 0",
            "a long boot": "Sep 10 01:00 0, Jan 1 00:00 0, Jan 1 00:01 0, Jan 1 09:00 0, "
                           "Sep 11 01:02 0, Jan 1 00:00 0, Sep 11 01:03 0",
            "a boot in America": "Sep 10 01:00 0, Dec 31 19:00 -1, Sep 10 01:02 0",
            "a boot first": "Jan 1 00:00 0, Nov 30 01:00 0, Dec 20 01:00 0, Jan 1 00:05 1",
            "a wrong clock": "Sep 10 01:00 0, Feb 14 10:00 1, Feb 14 10:01 1, Sep 10 01:02 0, "
                             "Feb 14 10:02 1, Sep 10 01:02 0, Oct 1 00:00 0",
            "a clock ahead": "Mar 10 01:00 0, Nov 3 10:00 0, Mar 10 01:02 0",
            "a gap": "Oct 5 10:00 0, Oct 5 10:01 0, Jan 7 10:00 1, Feb 9 10:00 1, Oct 5 11:00 1",
            "a longer gap": "Aug 5 10:00 0, Feb 7 10:00 1, Feb 8 10:00 1, Sep 1 10:00 1",
            "quarters": "Jul 1 00:00 0, Oct 1 00:00 0, Jan 1 00:00 1, Apr 1 00:00 1, "
                        "Jul 1 00:00 1, Oct 1 00:00 1, Jan 1 00:00 2",
            "half years": "Jun 1 10:00 0, Dec 1 10:00 0, Jun 1 10:00 1, Dec 1 11:00 1, "
                          "Jun 2 10:00 2, Dec 2 10:00 2",
        }.items():
            cells, years = zip(*(entry.rsplit(" ", 1) for entry in series.split(", ")))
            with self.subTest(name):
                self.assertEqual([int(time[:4]) - 2021 for time in times(cells, "--year", 2021)],
                                 list(map(int, years)))

    def test_random_logs_of_several_years_with_boots(self):
        rng = random.Random(4)
        for longest_step in (1, 10, 30):
            moment = datetime(2015, rng.randint(1, 12), 5, tzinfo=UTC)
            cells, expected = [], []
            for _ in range(2000):
                cells.append(f"{moment:%b %e %T}")
                expected.append(printed(moment))
                for _ in range(rng.choice([0] * 20 + [1, 3])):
                    cells.append("Jan  1 00:00:05")
                    expected.append(None)
                moment += timedelta(seconds=rng.randrange(longest_step * 86400))
            found = times(cells, "--year", 2015)
            wrong = [(n, time, wanted) for n, (time, wanted) in enumerate(zip(found, expected))
                     if wanted and time != wanted]
            self.assertEqual(wrong[:5], [])
