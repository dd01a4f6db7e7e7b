"""Logs with a record on each line: syslog, access logs, logfmt, CEF, auditd and text."""

import unittest

import harness
from test_inputs import dripped, piped, run_files


def syslog(host, program, pid, message, **sent):
    return {"host": host, "program": program, "pid": pid, "message": message, **sent}


def request(**changes):
    return {"ip": "::1", "user": None, "method": "GET", "path": "/", "protocol": "HTTP/1.1",
            "status": 200, "bytes": 5, "referer": None, "agent": None} | changes


def cef(**changes):
    return {"version": 0, "vendor": "V", "product": "P", "device_version": "1.0",
            "signature_id": 100, "name": "N", "severity": 7} | changes


def audit(kind, **fields):
    return {"type": kind, "serial": 42, **fields}


FORTIGATE = 'date=2024-03-04 time=06:06:07 devname="fw" tz="+0100" dstport=23 msg="a \\"b\\""'
FORTIGATE_FIELDS = {"date": "2024-03-04", "time": "06:06:07", "devname": "fw", "tz": "+0100",
                    "dstport": 23, "msg": 'a "b"'}
CEF = "CEF:0|V|P|1.0|100|N|7|"
RT = 1709528767000
STAMP = "audit(1709528767.000:42):"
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
        "Mar  4 05:06:07 mac Web Helper (GPU)[77]: a": syslog("mac", "Web Helper (GPU)", 77, "a"),
        "Mar  4 05:06:07 h error in x: a[7]: b": syslog("h", None, None, "error in x: a[7]: b"),
        "Mar  4 05:06:07 --- last message repeated 1 time ---":
            syslog(None, None, None, "--- last message repeated 1 time ---"),
        "Mar  4 05:06:07 h daemon.warn a[7]: x": syslog("h", "a", 7, "x", facility=3, severity=4),
        "Mon Mar  4 05:06:07 2024 kern.err kernel: x":
            syslog(None, "kernel", None, "x", facility=0, severity=3),
        "Mon 2024-03-04 06:06:07 CET h a[7]: x": syslog("h", "a", 7, "x"),
        "27 <13>Mar  4 05:06:07 h a: x": syslog("h", "a", None, "x", facility=1, severity=5),
        "Mar  4 05:06:07 h a: %SYS-5-X: y": syslog("h", "a", None, "%SYS-5-X: y"),
        "Mar  4 05:06:07 CRON: 5% done": syslog(None, "CRON", None, "5% done"),
        "*Mar  4 05:06:07.000: %SYS-5-CONFIG_I: x":
            syslog(None, "%SYS-5-CONFIG_I", None, "x", severity=5),
        "<189>7: r1: 000034: .Mar  4 2024 06:06:07 CET: %LINK-3-UPDOWN: x":
            syslog("r1", "%LINK-3-UPDOWN", None, "x", facility=23, severity=5, sequence=34),
        "7: Mar  4 05:06:07 London: IP: s=1": syslog(None, "IP", None, "s=1", sequence=7),
        "Mar  4 05:06:07 10.0.0.1 7: r1: *Mar  1 00:00:09 UTC: %SYS-5-X: y":
            syslog("10.0.0.1", "%SYS-5-X", None, "y", severity=5, sequence=7),
        "Mar  4 05:06:07 10.0.0.1 7: 2y10w: %SYS-5-X: y":
            syslog("10.0.0.1", "%SYS-5-X", None, "y", severity=5, sequence=7),
        "Mar 04 2024 05:06:07 fw : %ASA-6-302013: x":
            syslog("fw", "%ASA-6-302013", None, "x", severity=6),
        "Mar 04 2024 05:06:07 FW: %ASA-6-302013: x":
            syslog("FW", "%ASA-6-302013", None, "x", severity=6),
        "2024 Mar  4 05:06:07 sw1 %ETHPORT-5-IF_UP: x":
            syslog("sw1", "%ETHPORT-5-IF_UP", None, "x", severity=5),
        "<187>: 2024 Mar  4 06:06:07.000 CET: %A-3-B: x":
            syslog(None, "%A-3-B", None, "x", facility=23, severity=3),
        f"<188>{FORTIGATE}":
            syslog("fw", None, None, FORTIGATE, facility=23, severity=4, **FORTIGATE_FIELDS),
        f"Mar  4 05:06:07 10.0.0.1 {FORTIGATE}":
            syslog("10.0.0.1", None, None, FORTIGATE, **FORTIGATE_FIELDS),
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
            request(method=None, path="\x16\x03 x", protocol=None),
        rf'::1 - - {AT} "GET /\x22\xC3\xA9\xC3\x5Cx41 HTTP/1.1" 200 5 "\\x41" "a\tb\n"':
            request(path=r'/"é\xC3\x41', referer=r"\x41", agent="a\tb\n"),
        f'v:80 ::1 - - {AT} "GET /" 200 5 "" "a" "10.0.0.1" 0.2':
            request(protocol=None, agent="a", vhost="v:80", extra='"10.0.0.1" 0.2'),
    },
    "logfmt": {
        'ts=1709528767 a=b=c  n=1.10\tid=007 e= q="" ok':
            {"ts": 1709528767, "a": "b=c", "n": 1.1, "id": "007", "e": None, "q": None, "ok": True},
        r'a="\"x\"\n\u00e9\ud83d\ude00 \ud83d" ts="1709528767" b="\\"':
            {"a": '"x"\né😀 \\ud83d', "ts": 1709528767, "b": "\\"},
        r'ts=1709528767 a="C:\Users\new" b="in D:\temp" c="C:\dir\" d="CORP\admin" e="\\h\s"':
            {"ts": 1709528767, "a": r"C:\Users\new", "b": r"in D:\temp", "c": "C:\\dir\\",
             "d": r"CORP\admin", "e": r"\\h\s"},
        r'ts=1709528767 a="C:\\new\x1b\xc3\xa9\xff\U0001F600" b="error:\n\" c=\""':
            {"ts": 1709528767, "a": "C:\\new\x1bé\\xff😀", "b": 'error:\n" c="'},
        r'ts=1709528767 d="\"\d\""': {"ts": 1709528767, "d": r'"\d"'},
    },
    "cef": {
        f"{CEF}rt={RT} msg=two  words  dpt=22 e= request=http://h/?a=b&c=d":
            cef(rt=RT, msg="two  words", dpt=22, e=None, request="http://h/?a=b&c=d"),
        rf"CEF:0|a\|b|c\\|1.0|x:1|d=e|High|end={RT // 1000} a=b\=c d\=\\\n|e":
            cef(vendor="a|b", product="c\\", signature_id="x:1", name="d=e", severity="High",
                end=RT // 1000, a="b=c d=\\\n|e"),
        rf"{CEF}rt={RT} f=C:\new g=x\y\n": cef(rt=RT, f=r"C:\new", g=r"x\y\n"),
        f"Jan  1 00:00:00 h {CEF}start=1 rt=Mar 04 2024 06:06:07.000 CET":
            cef(host="h", start=1, rt="Mar 04 2024 06:06:07.000 CET"),
        "<13>Mar  4 05:06:07 h CEF: 0|V|P|1.0|100|N|7": cef(host="h"),
        f"<13>1 2024-03-04T05:06:07Z h app - - - {CEF}name=x cn1=5 cn1Label=tries":
            cef(host="h", program="app", ext_name="x", cn1=5, cn1Label="tries", tries=5),
        f"box {CEF}loose words rt={RT} cs1Label=name cs1=x":
            cef(prefix="box", extension="loose words", rt=RT, cs1Label="name", cs1="x"),
    },
    "auditd": {
        f'type=SYSCALL msg={STAMP} arch=40000003 exit=-2 a0=10 a1=7e3 a2=4142 comm=612062 '
        'exe="/a" key=6101626364':
            audit("SYSCALL", arch="40000003", exit=-2, a0="10", a1="7e3", a2="4142", comm="a b",
                  exe="/a", key="a,bcd"),
        f'node=n type=EXECVE msg={STAMP} argc=3 a0="4142" a1=3130 a2=C3A9FF':
            audit("EXECVE", node="n", argc=3, a0="4142", a1="10", a2="é\\xFF"),
        f"type=PROCTITLE msg={STAMP} proctitle=6C73002D6C00": audit("PROCTITLE", proctitle="ls -l"),
        f'type=PATH msg={STAMP} name=(null) mode=0100644 ouid=0\x1dOUID="root"':
            audit("PATH", name=None, mode="0100644", ouid=0, OUID="root"),
        f"type=SOCKADDR msg={STAMP} saddr=1000\x1dSADDR={{ saddr_fam=inet lport=22 }}":
            audit("SOCKADDR", saddr="1000", saddr_fam="inet", lport=22),
        f"type=ADD_USER msg={STAMP} uid=0 msg='op=adding user acct=\"o'n\" uid=5 addr=? res=1'":
            audit("ADD_USER", uid=0, op="adding user", acct="o'n", msg_uid=5, addr=None, res=1),
        f"type=USER_END msg={STAMP} user pid=1 msg='PAM: close (addr=?, res=success)'":
            audit("USER_END", pid=1, addr=None, res="success", message="user PAM: close"),
        f"Jan  1 00:00:00 h kernel: [ 1.5] audit: type=1400 {STAMP} avc:  denied  {{ read open }} "
        "for  pid=1": audit("AVC", host="h", seresult="denied", seperms="read open", pid=1),
        f'Jan  1 00:00:00 h tag type=LOGIN msg={STAMP} res=1#035UID="root"':
            audit("LOGIN", host="h", res=1, UID="root"),
        "Mar  4 05:06:07 h audit[7]: USER_AUTH msg='res=failed'":
            audit("USER_AUTH", host="h", serial=None, res="failed"),
        f"type=EOE msg={STAMP} ": audit("EOE"),
    },
}
FAULTS = {
    "syslog": {"hello": "does not start with a time", "<192>Mar 4 05:06:07 h": "priority",
               "Mar 32 05:06:07 h a: b": "cannot be read", "<1>1 - h a - - -": "it has no time",
               '<1>1 2024-03-04T05:06:07Z h a - - [b c="]': "structured data is malformed",
               "<1>1 2024-03-04T05:06:07Z h a - - [b \0": "is malformed",
               "\tat a.b": "--record-start", "7 <1>1 - 7 <1>1 - ": "several syslog messages"},
    "cef": {"hello": "no 'CEF:' header", "CEF:0|a|b\\|c|d|e|f": "fewer than seven"},
    "auditd": {"hello": "not a record of auditd", f"type=A msg={STAMP} msg='a=1": "cut short",
               f"Mar  4 05:06:07 h sshd[1]: Invalid user type=A msg={STAMP}": "not a record",
               "type=A msg=audit(03/04/2024 05:06:07.000:42) : a=1": "--raw"},
    "combined": {"hello": "not in the combined", f'::1 - - {AT} "GET /" ok 5': "not in the",
                 f'::1 - - {AT} "GET /" 200 5 "-" "Moz': "cut short",
                 f'::1 - - {AT} "GET /" 200 5 "a"b" "-"': "goes on after its closing quote"},
    "logfmt": {"just words": "it has no key=value", 'ts=1 a="b': "a quote is never closed",
               'ts=1 a="b"c': "not logfmt", '{"ts":1}': "not logfmt"},
}


class Logs(harness.WithFolder):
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

    def test_any_cut_and_checkpoint(self):
        for form, table in LINES.items():
            path = self.folder / form
            path.write_text("\n".join(table))
            rows = harness.cut_everywhere("FROM e", path, f"format={form}", "year=2024",
                                          only_reloads=True)
            self.assertEqual(rows.count('"_time":'), len(table))

    def test_the_remarks_of_journalctl_are_no_records(self):
        text = "-- Logs begin at Mon. --\nMar  4 05:06:07 h a: x\n-- Boot 1f --\n-- Reboot --\n"
        self.assertEqual(piped(text, "--format=syslog").succeeded().fields,
                         [syslog("h", "a", None, "x")])

    def test_the_pairs_of_fortigate_are_known_fields(self):
        text = "Mar  4 05:06:07 h a: x\n" * 3000 + f"{FORTIGATE}\nMar  4 05:06:07 h a: x\n"
        result = piped(text, "--format=syslog", "--year=2024",
                       rules="FROM e WHERE dstport = 23 SELECT host").succeeded()
        self.assertEqual(result.fields, [{"host": "fw"}])
        self.assertNotIn("warning", result.stderr)

    def test_a_bad_line_costs_only_itself(self):
        for form, table in FAULTS.items():
            good, fields = next(iter(LINES[form].items()))
            for line, cause in table.items():
                with self.subTest(cause):
                    data = f"{good}\n{line}\n{good}\n"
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

    def test_a_pattern_takes_bytes_that_are_no_text(self):
        result, _ = run_files({"in": b"a\xffb\n"}, "FROM e", "in", "--regex", "^a(?<v>.)b$")
        self.assertEqual(result.succeeded().fields, [{"v": "\ufffd"}])

    def test_a_record_has_the_time_that_it_begins_with(self):
        rules = "FROM e AGGREGATE count(*) AS n WITHIN 1 d"
        counted = [{"n": 1, "_window": "2024-03-04T00:00:00Z"}]
        for line, *options in [("2024-03-04 05:06:07,000 a", "--format=text"),
                               ("[Mon Mar 04 05:06:07 2024] a", "--format=text"),
                               ("2024-03-04T05:06:07Z a", "--regex", " (?<v>a)"),
                               ("240304 050607 a", "--format=text", "--time-format=%y%m%d %H%M%S")]:
            with self.subTest(line):
                self.assertEqual(piped(line, *options).succeeded().rows[0]["_time"],
                                 "2024-03-04T05:06:07Z")
                self.assertEqual(piped(line, *options, rules=rules).succeeded().fields, counted)
        result = piped("banner\n2024-03-04 05:06:07 a\n", "--format=text", rules=rules)
        self.assertEqual((result.status, result.fields), (3, counted))

    def test_a_rule_that_needs_no_time_loses_no_line(self):
        lines = ["banner", "2024-03-04 05:06:07 a", "  at b", "2020-01-01 00:00:00 old",
                 "01/02/2024 05:06:07 either", "2024-13-45 05:06:07 none"]
        self.assertEqual(piped("\n".join(lines), "--format=text").succeeded().fields,
                         [{"line": line} for line in lines])

    def test_a_log_without_times_has_none(self):
        self.assertEqual(piped("a", "--format=text").rows, [{"_rule": "rule1", "line": "a"}])
        result = piped("a", "--format=text", rules="FROM e AGGREGATE count(*) AS n WITHIN 1 d")
        self.assertEqual(result.status, 2)
        self.assertIn("the rules use time", result.stderr)

    def test_a_line_past_the_work_limit_is_set_aside(self):
        result = piped("aa\n" + ("a" * 60 + "!\n") * 20 + "aaa\n", "--regex", r"^(?<v>(a|aa)+\2)$")
        self.assertEqual((result.status, result.fields), (3, [{"v": "aa"}, {"v": "aaa"}]))
        self.assertIn("stdin:2: set aside: --regex passed its work limit", result.stderr)
