"""Syslog, access logs, logfmt, and text with --regex."""

import unittest

from test_inputs import dripped, piped, run_files


def syslog(host, program, pid, message, **sent):
    return {"host": host, "program": program, "pid": pid, "message": message, **sent}


def request(**changes):
    return {"ip": "::1", "user": None, "method": "GET", "path": "/", "protocol": "HTTP/1.1",
            "status": 200, "bytes": 5, "referer": None, "agent": None} | changes


AT = "[04/Mar/2024:06:06:07 +0100]"
LINES = {
    "syslog": {
        "Mar  4 05:06:07 h sshd[7]: a: [b]  c": syslog("h", "sshd", 7, "a: [b]  c"),
        "Mar 04 05:06:07 h kernel: [ 1.5] up": syslog("h", "kernel", None, "[ 1.5] up"),
        "Mar 4 05:06:07 h postfix/smtpd[7]:": syslog("h", "postfix/smtpd", 7, None),
        "Mar  4 05:06:07 h last message repeated": syslog("h", None, None, "last message repeated"),
        "Mar  4 05:06:07 fe80:: su[7] x": syslog("fe80::", "su", 7, "x"),
        "<191>Mar  4 05:06:07 su: x": syslog(None, "su", None, "x", facility=23, severity=7),
        "<0>Mar 4 2024 05:06:07: h a: x": syslog("h", "a", None, "x", facility=0, severity=0),
        "2024-03-04T06:06:07.000000+01:00 h su[7]: é": syslog("h", "su", 7, "é"),
        "2024-03-04 05:06:07 h su: x": syslog("h", "su", None, "x"),
        "<34>1 2024-03-04T05:06:07Z h su - - - \ufeffx y":
            syslog("h", "su", None, "x y", facility=4, severity=2),
        r'<34>1 2024-03-04T05:06:07Z - - p ID7 [a@1 b="]\"\\"][c]':
            syslog(None, None, "p", None, facility=4, severity=2, msgid="ID7",
                   data=r'[a@1 b="]\"\\"][c]'),
    },
    "combined": {
        f'::1 - - {AT} "GET / HTTP/1.1" 200 5': request(),
        f'::1 - a b {AT} "GET /a b HTTP/1.1" 200 - "r" "-"':
            request(user="a b", path="/a b", bytes=None, referer="r"),
        rf'::1 - - {AT} "GET / HTTP/1.1" 200 5 "\xe4" "a \"b\" \\"':
            request(referer=r"\xe4", agent='a "b" \\'),
        f'::1 - - {AT} "-" 408 0 "-" "-"':
            request(method=None, path=None, protocol=None, status=408, bytes=0),
        rf'::1 - - {AT} "\x16\x03 x" 200 5':
            request(method=None, path=r"\x16\x03 x", protocol=None),
        f'v:80 ::1 - - {AT} "GET /" 200 5 "" "a" "10.0.0.1" 0.2':
            request(protocol=None, agent="a", vhost="v:80", extra='"10.0.0.1" 0.2'),
    },
    "logfmt": {
        'ts=1709528767 a=b=c  n=1.10\tid=007 e= q="" ok':
            {"ts": 1709528767, "a": "b=c", "n": 1.1, "id": "007", "e": None, "q": None, "ok": True},
        r'a="\"x\"\n\u00e9\ud83d\ude00 \ud83d" ts="1709528767" b="\\"':
            {"a": '"x"\né😀 \\ud83d', "ts": 1709528767, "b": "\\"},
    },
}
FAULTS = {
    "syslog": {"hello": "does not start with a time", "<192>Mar 4 05:06:07 h": "priority",
               "Mar 32 05:06:07 h a: b": "cannot be read", "<1>1 - h a - - -": "it has no time",
               '<1>1 2024-03-04T05:06:07Z h a - - [b c="]': "structured data is malformed",
               "<1>1 2024-03-04T05:06:07Z h a - - [b \0": "is malformed"},
    "combined": {"hello": "not in the combined", f'::1 - - {AT} "GET /" ok 5': "not in the",
                 f'::1 - - {AT} "GET /" 200 5 "-" "Moz': "cut short",
                 f'::1 - - {AT} "GET /" 200 5 "a"b" "-"': "goes on after its closing quote"},
    "logfmt": {"just words": "it has no key=value", 'ts=1 a="b': "a quote is never closed",
               'ts=1 a="b"c': "not logfmt", '{"ts":1}': "not logfmt"},
}


class Logs(unittest.TestCase):
    def test_lines(self):
        for form, table in LINES.items():
            options = ["--format", form, "--year", "2024"]
            for line, fields in table.items():
                with self.subTest(line):
                    self.assertEqual(piped(line, *options).succeeded().fields, [fields])
                    rules = f"FROM e SELECT {', '.join(fields)}, _time - '2024-03-04' AS since"
                    self.assertEqual(piped(line, *options, rules=rules).succeeded().fields,
                                     [fields | {"since": 5 * 3600 + 6 * 60 + 7}])

    def test_any_line_ends_and_reads(self):
        for form, table in LINES.items():
            options = ["--format", form, "--year", "2024"]
            for end in ("\n", "\r\n", "\r", "\n \n"):
                with self.subTest(form, end=end):
                    self.assertEqual(dripped("\ufeff" + end.join(table), 3, *options),
                                     list(table.values()))
            many = piped("".join(f"{line}\n" for line in table) * 2000, *options).succeeded()
            self.assertTrue(many.fields == list(table.values()) * 2000)

    def test_a_bad_line_costs_only_itself(self):
        for form, table in FAULTS.items():
            good, fields = next(iter(LINES[form].items()))
            for line, cause in [*table.items(), (good + " \udce9", "not UTF-8")]:
                with self.subTest(cause):
                    data = f"{good}\n{line}\n{good}\n".encode(errors="surrogateescape")
                    result, _ = run_files({"in": data}, "FROM e", "in", "--format", form)
                    self.assertEqual((result.status, result.fields), (3, [fields] * 2))
                    self.assertRegex(result.stderr, f"^in:2: set aside: .*{cause}")

    def test_a_log_does_not_pass_for_a_table(self):
        table = [(form, next(iter(lines))) for form, lines in LINES.items()]
        for form, line in table + [("syslog", "<1>1 - - - - - -"), ("text", "[Sun] [error] x")]:
            result = piped(line + "\n")
            self.assertEqual(result.status, 2)
            self.assertIn(f"looks like a log; say --format {form}", result.stderr)

    def test_fields(self):
        line = "Mar  4 05:06:07 h su[7]: 12"
        result = piped(line, "--format=syslog", "--type=program", "--text=message",
                       rules="FROM su SELECT PID, message, mesage").succeeded()
        self.assertEqual(result.fields, [{"PID": 7, "message": "12", "mesage": None}])
        self.assertIn("'mesage' never appeared in stdin; did you mean 'message'?", result.stderr)
        result = piped(line, "--format=syslog", "--type=progam")
        self.assertIn("did you mean 'program'?", result.stderr)
        result = piped("a.b=1 n=2\nn=3 a.b=4", "--format=logfmt", "--text=n",
                       rules="FROM e SELECT a.b, n")
        self.assertEqual(result.fields, [{"b": 1, "n": "2"}, {"b": 4, "n": "3"}])


class Text(unittest.TestCase):
    def test_a_line_is_a_field(self):
        self.assertEqual(piped('a, "b\r\n\r\n {c} \r\n', "--format=text").succeeded().fields,
                         [{"line": 'a, "b'}, {"line": " {c} "}])

    def test_named_groups_are_fields(self):
        regex = r"(?J)^(?<ts>\d+) (x)?(?:a=(?<v>\S+)|b=(?<v>\S+))(?: (?<rest>.*))?"
        result = piped("1 a=2.5 é\nno\n2 xb=007\n", "--regex", regex)
        self.assertEqual(result.rows, [
            {"_rule": "rule1", "_time": 1, "ts": 1, "v": 2.5, "rest": "é"},
            {"_rule": "rule1", "_time": 2, "ts": 2, "v": "007", "rest": None}])
        self.assertIn("stdin:2: set aside: it does not match --regex", result.stderr)
        rules = r"INPUT (regex = '(?<n>\d+)'); FROM e"
        self.assertEqual(piped("a 12 b", rules=rules).succeeded().fields, [{"n": 12}])

    def test_the_work_limit_stops_the_run(self):
        result = piped("aa\n" + ("a" * 60 + "!\n") * 9999, "--regex", "^(?<v>(a|aa)+)$")
        self.assertEqual((result.status, result.fields), (1, [{"v": "aa"}]))
        self.assertIn("stdin:2: --regex passed its work limit", result.stderr)
