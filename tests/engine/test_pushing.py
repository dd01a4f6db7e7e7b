"""Every format gives the same, whether it is pulled or pushed, and however it is cut."""

import re

import harness

SYSLOG = "<34>1 2025-03-03T09:00:0{n}Z web app - - - é {n}\n"
EVENT = "<event><date key='time:timestamp' value='2020-01-0{n}T00:00:00Z'/></event>"

# The name of the file, its options, its start, each of its three records, and its end.
SAMPLES = {
    "csv": ("in.csv", [], "\ufeffts,v\r\n", '{n},"é\r\n{n}"\r\n', ""),
    "tsv": ("in.tsv", [], "ts\tv\n", "{n}\té\n", ""),
    "jsonl": ("in.jsonl", [], "", '{{"ts":{n},"v":["é\\n"]}}\n', ""),
    "json": ("in.json", [], '[{"ts":1}', ',\n {{"ts": {n}, "v": 1.5}}', "]"),
    "json_records": ("in.json", ["records=data.items"], '{"x":[1],"data":{"items":[{"ts":1}',
                     ',{{"ts":{n},"v":"]"}}', ']},"next":null}'),
    "xml": ("in.xml", [], "", "<a><price>{n}</price></a>\n", ""),
    "xml_records": ("in.xml", ["records=//a"],
                    "<!DOCTYPE r [<!ENTITY e 'é'><!ATTLIST a k CDATA '&e;'>]><r>",
                    "<a ts='{n}'>&#xD83D;&#xDE00;\x01<![CDATA[<]]></a><!-- -->", "</r>"),
    "xes": ("in.xes", [], "<log>",
            "<trace><string key='concept:name' value='{n}'/>" + EVENT + "</trace>", "</log>"),
    "logfmt": ("in.logfmt", [], "", 'ts={n} msg="é \\"{n}"\n', ""),
    "syslog": ("in", ["format=syslog"], "", SYSLOG, ""),
    "syslog_lines": ("in", ["format=syslog", "record-start=^<"], "", SYSLOG + "\tat x\n", ""),
    "combined": ("in", ["format=combined"], "",
                 '192.0.2.1 - - [03/Mar/2025:09:00:0{n} +0000] "GET / HTTP/1.1" 200 1 "-" "c"\n',
                 ""),
    "text": ("in", ["format=text"], "", "é {n}\r\n", ""),
    "text_lines": ("in", ["format=text", "record-start=^\\d"], "",
                   "2025-03-03 09:00:0{n} ERROR é\n  at x\n\n  at y\n", ""),
    "regex": ("in", ["regex=(?<ts>\\d+) (?<v>.*)"], "", "{n} é\n", ""),
    "zeek": ("in.log", [], "#separator \\x09\n#set_separator\t,\n#unset_field\t-\n"
             "#fields\tts\tv\n#types\ttime\tset[string]\n", "{n}.5\ta,é\n", "#close\tx\n"),
    "w3c": ("in.log", [], "#Software: IIS\r\n#Version: 1.0\r\n#Fields: date time s-port\r\n",
            "2025-03-03 09:00:0{n} 80\r\n", ""),
    "cef": ("in", ["format=cef"], "", "CEF:0|V|P|1|7|é\\||5|rt=174099240{n}000 msg=a b\\=c\n", ""),
    "cri": ("in", ["format=cri"], "",
            "2025-03-03T09:00:0{n}Z stdout P é\n2025-03-03T09:00:0{n}Z stdout F {n}\n", ""),
    "auditd": ("in", ["format=auditd"], "",
               'type=USER_LOGIN msg=audit(174099240{n}.000:{n}): pid=1 exe="/bin/x"\n', ""),
}


class Pushing(harness.WithFolder):
    def check(self, name, options, start, record, end, encoding="utf-8"):
        text = start + "".join(record.format(n=n) for n in (1, 2, 3)) + end
        (self.folder / name).write_bytes(text.encode(encoding))
        lines = harness.cut_everywhere("FROM e", self.folder / name, *options).splitlines()
        self.assertEqual([line[:16] for line in lines],
                         ['{"_rule":"rule1"'] * (3 + start.count('"ts"')), lines)

    def test_utf_16(self):
        self.check(*SAMPLES["xml"], encoding="utf-16")
        self.check(*SAMPLES["jsonl"], encoding="utf-16")

    def test_a_table_waits_for_the_rows_that_settle_it(self):
        (self.folder / "in.csv").write_text(
            "Export\nof May\nts;w;v\n1;NA;1.250\n2;NA;2.500\n3;5;1.250,5\n")
        rows = harness.cut_everywhere("FROM e", self.folder / "in.csv")
        self.assertEqual(re.findall(r'"w":(.*),"v":(.*)}', rows),
                         [("null", "1250"), ("null", "2500"), ("5", "1250.5")])

    def test_a_w3c_log_whose_first_header_has_no_time(self):
        (self.folder / "in").write_text(
            "#Date: 2025-03-03 09:00:00\n#Fields: a b\n1 2\n#Fields: time a\n09:00:01 3\n"
            "#Fields: a date time\n4 2025-03-04 09:00:02\n")
        rows = harness.cut_everywhere("FROM e SELECT a", self.folder / "in", "format=w3c", "sort")
        self.assertEqual(re.findall(r'"_time":"(.*?)"', rows),
                         ["2025-03-03T09:00:01Z", "2025-03-04T09:00:02Z"])

    def test_bytes_that_are_no_text(self):
        self.check("in.xml", [], "", "<a k='é'>{n}é</a>", "", encoding="latin1")
        self.check(*SAMPLES["jsonl"], encoding="latin1")


for kind, sample in SAMPLES.items():
    setattr(Pushing, f"test_{kind}", lambda self, sample=sample: self.check(*sample))
