"""XML and XES as inputs of ensue rules, and XML as output."""

import os
import select
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import harness


def run(rules, data, *options, name="in.xml", files=()):
    with tempfile.TemporaryDirectory() as folder:
        for path, content in [(name, data), *files]:
            Path(folder, path).write_bytes(content.encode() if type(content) is str else content)
        return harness.ensue("run", "-e", rules, name, *options, cwd=folder)


def texts(data, *options, **more):
    result = run("return q select */text() from S", data, *options, **more)
    return result.stdout.split(), result


class Fields(unittest.TestCase):
    ORDER = """<o:order xmlns:o="urn:o" id="007" ts="5"><o:total unit="EUR"> 1.10 </o:total>
        <item><sku>a</sku><n>2</n></item><item><sku>b</sku><n>3</n></item>
        <pos lat="1"/><note>one <b>two</b></note><none/><a.b>x</a.b></o:order>"""

    def test_named_fields(self):
        result = run("""FROM e SELECT @id, total, total.@unit, item.sku, sum(item.n) AS n, pos,
                        note, none, "a.b", TOTAL AS loud, "#name" AS root, item[2].n AS last""",
                     self.ORDER).succeeded()
        self.assertEqual(result.stderr, "")
        self.assertEqual(result.rows, [{
            "_rule": "rule1", "_time": 5, "@id": "007", "total": 1.1, "@unit": "EUR",
            "sku": ["a", "b"], "n": 5, "pos": {"@lat": 1}, "note": "one two", "none": None,
            "a.b": "x", "loud": 1.1, "root": "order", "last": 3}])

    def test_a_child_that_comes_once_is_a_list_of_one(self):
        item = "<item><n>1</n><m>2</m></item>"
        data = f"<e ts='1'>{item}</e><e ts='2'>{item * 3}</e>"
        self.assertEqual(run("FROM e SELECT item[1].n AS a, item[-1].m AS z, item[2].n AS b, "
                             "len(item) AS n", data).fields,
                         [{"a": 1, "z": 2, "b": None, "n": 1}, {"a": 1, "z": 2, "b": 1, "n": 3}])
        with tempfile.TemporaryDirectory() as folder:
            rules = "PATTERN SEQ(e a, e b) WITHIN 9 s SELECT len(a.item) AS n"
            results = [harness.ensue("run", "-e", rules, "--state", "state", cwd=folder,
                                     stdin=f"<e ts='{ts}'>{item}</e>") for ts in (1, 2)]
        self.assertEqual(results[1].fields, [{"n": 1}])

    def test_a_test_on_a_repeated_child_holds_for_any_of_them(self):
        data = "<e><p>1</p><p>200</p></e>" * 2
        for test, count in {"p > 100": 2, "p = 7": 0, "p + 1 > 200": 2, "p > 200": 0}.items():
            result = run(f"FROM e WHERE {test}", data)
            self.assertEqual((len(result.rows), result.stderr), (count, ""), test)
        result = run("FROM e WHERE max(p) > 100 AND 1 IN p", data)
        self.assertEqual((len(result.rows), result.stderr), (2, ""))

    def test_the_whole_record(self):
        self.assertEqual(run("FROM e", self.ORDER, "--text", "item.n").fields, [{
            "@id": "007", "@ts": 5, "total": 1.1, "total.@unit": "EUR",
            "item": [{"sku": "a", "n": "2"}, {"sku": "b", "n": "3"}], "pos": {"@lat": 1},
            "note": "one two", "none": None, "a.b": "x"}])
        self.assertEqual(run("FROM e", "<d k='1'>a</d>").fields, [{"@k": 1, "#text": "a"}])

    def test_an_attribute_without_a_prefix_wins(self):
        for attributes in ["x:type='Order' type='buy'", "type='buy' x:type='Order'"]:
            data = f"<r xmlns:x='u' {attributes} x:only='1'><c {attributes}>t</c></r>"
            self.assertEqual(
                run("""FROM e SELECT @type AS a, @TYPE AS b, c.@type AS c, xpath('r/@type') AS d,
                       "@x:type" AS e, xpath('r/@x:type') AS f, @only AS g,
                       xpath('count(r/@*)') AS n""", data).fields,
                [{"a": "buy", "b": "buy", "c": "buy", "d": "buy", "e": "Order", "f": "Order",
                  "g": 1, "n": 3}])
            self.assertEqual(run("FROM e", data).fields, [{
                "@type": "buy", "@x:type": "Order", "@only": 1,
                "c": "t", "c.@type": "buy", "c.@x:type": "Order"}])

    def test_the_texts_and_attributes_of_a_repeated_element_line_up(self):
        data = "<e><d n='a'>1</d><d n='b'/><d>3</d><d/><d n='e' u='m'>5</d><k n='x'/><k/></e>"
        lists = {"d": [1, None, 3, None, 5], "d.@n": ["a", "b", None, None, "e"],
                 "d.@u": [None, None, None, None, "m"]}
        self.assertEqual(run("FROM e", data).fields, [lists | {"k": [{"@n": "x"}, None]}])
        self.assertEqual(
            run('FROM e SELECT d, d.@n AS "d.@n", d.@u AS "d.@u", k.@n AS k', data).fields,
            [lists | {"k": ["x", None]}])

    def test_attributes_that_all_differ_stay_with_their_texts(self):
        data = "<e>" + "".join(f"<d a{n}='x'>{n}</d>" for n in range(300)) + "</e>"
        self.assertEqual(run("FROM e", data).fields,
                         [{"d": [{f"@a{n}": "x", "#text": n} for n in range(300)]}])

    def test_xpath_in_rules_and_patterns(self):
        data = "".join(f"<{tag}><ts>{n}</ts><v>{n}</v><v>{n * n}</v></{tag}>"
                       for n, tag in enumerate("abab", 1))
        self.assertEqual(
            run("FROM e WHERE xpath('a/v[2] > 1') SELECT xpath('//v') AS v, xpath('//z') AS z, "
                "xpath('count(*/*) div 2') AS n", data).fields,
            [{"v": [3, 9], "z": None, "n": 1.5}])
        self.assertEqual(
            run("""PATTERN SEQ(a(xpath('a/v[1]') > 0) x, b y) WITHIN 9 s
                   WHERE xpath(y, 'sum(//v)') > 5 * xpath(x, 'sum(//v)')
                   SELECT xpath(y, 'b/v[2]') AS square""", data, "--type", "#name").fields,
            [{"square": 16}])

    def test_the_time_is_found_after_documents_that_lack_it(self):
        for late in ["<e><n><ts/></n><time>5</time></e>", "<e v='1' time='5'/>"]:
            for count in (1, 300):
                result = run("FROM e AGGREGATE count(*) AS n WITHIN 9 s",
                             "<e><v>1</v></e>\n" * count + late * 400)
                self.assertEqual((result.rows[-1]["n"], result.status), (400, 3))

    def test_misspellings_are_named(self):
        data = "<log><item><price>1</price></item></log>"
        for rules, options, hint in [
                ("FROM e SELECT prize", ["--records", "//item"], "did you mean 'price'"),
                ("FROM e", ["--records", "//itme"], "did you mean 'item'"),
                ("FROM e", ["--records", "item"], "did you mean '//item'"),
                ("return q select log/Item from S", [], "did you mean 'item'")]:
            with self.subTest(rules, options=options):
                self.assertIn(hint, run(rules, data, *options).succeeded().stderr)

    def test_rows_as_xml_read_back(self):
        event = {"ts": 1, "t": "<&>\"'\r\x01", "l": [1, [2]], "m": {"@k": "a\n", "x y": 2}}
        output = harness.run("FROM e", [event], "--to", "xml").succeeded().stdout
        row = ElementTree.fromstring(output)
        self.assertEqual(row.findtext("t"), "<&>\"'\r␁")
        self.assertEqual(row.find("m").get("k"), "a\n")
        self.assertEqual(row.find("m/field").get("_name"), "x y")
        self.assertEqual(run("FROM e SELECT l", output).rows,
                         [{"_rule": "rule1", "_time": 1, "l": [1, {"item": 2}]}])


class Streams(unittest.TestCase):
    def test_each_record_of_an_open_pipe_comes_at_once(self):
        for rules, form in [("return q select * from S", "<diag>{}</diag>\n"),
                            ('FROM e SELECT "#text" AS t', '{{"_rule":"rule1","t":"{}"}}\n')]:
            with subprocess.Popen([harness.COMMAND, "run", "-e", rules, "--records", "/log/diag"],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, bufsize=0) as process:
                for before, text in [("<log>", "a"), ("", "b")]:
                    process.stdin.write(f"{before}<diag>{text}</diag>".encode())
                    self.assertTrue(select.select([process.stdout], [], [], 60)[0])
                    self.assertEqual(os.read(process.stdout.fileno(), 99).decode(),
                                     form.format(text))
                self.assertIn(b"<log> was never closed", process.communicate()[1])
                self.assertEqual(process.returncode, 0)

    def test_a_resumed_pipe_goes_on_inside_the_open_elements(self):
        for more in ["<a>2</a></day></log>", "<beat/><a>2</a>", "<day><a>2</a></day></log>",
                     "<log><day><a>2</a>", "<?xml version='1.0'?><log><day><a>2</a>",
                     "<!DOCTYPE log [<!ENTITY e '2'>]><log><day><a>&e;</a>"]:
            with self.subTest(more), tempfile.TemporaryDirectory() as folder:
                found = [harness.ensue("run", "-e", "return q select a/text() from S", "--records",
                                       "/log/day/a", "--state", "state", stdin=text, cwd=folder)
                         .succeeded().stdout for text in ["<log><day><a>1</a>", more]]
                self.assertEqual(found, ["1\n", "2\n"])

    def test_records_that_have_lost_their_parent_are_named(self):
        found, result = texts("<log><a>1</a></log>\n<a>2</a><a>3</a>", "--records", "/log/a")
        self.assertEqual((found, len(result.stderr.splitlines())), (["1"], 1))
        self.assertIn("in.xml:2: warning: <a> is not where --records /log/a looks", result.stderr)

    def test_each_document_has_its_own_encoding(self):
        data = b"".join(f"<?xml version='1.0' encoding='{name}'?><a>{text}</a>".encode(name)
                        for name, text in [("ISO-8859-1", "é"), ("Shift_JIS", "表"),
                                           ("windows-1252", "€")]) + "\ufeff<a>ü</a>".encode()
        self.assertEqual(texts(data)[0], ["é", "表", "€", "ü"])

    def test_encodings_of_seven_bits(self):
        def declared(name, text):
            return (f"<?xml version='1.0' encoding='{name}'?><a>".encode() + text.encode(name)
                    + b"</a>")
        data = declared("ISO-2022-JP", "あ") + declared("UTF-7", "é")
        self.assertEqual(texts(data)[0], ["あ", "é"])
        like_markup = declared("ISO-2022-JP", "ぜ")
        self.assertIn("give --encoding ISO-2022-JP", texts(like_markup)[1].stderr)
        self.assertEqual(texts(like_markup, "--encoding", "ISO-2022-JP")[0], ["ぜ"])

    def test_records_inherit_encoding_entities_and_namespaces(self):
        data = """<?xml version='1.0' encoding='latin1'?><!DOCTYPE é [<!ENTITY e "à">]>
            <é xmlns='urn:d' xmlns:p='urn:1' xmlns:unused='urn:u'><x xmlns:p='urn:2'>
            <p:r>&e;</p:r></x><r p:k='1'/></é>""".encode("latin1")
        self.assertEqual(run("return q select * from S", data, "--records", "/é//r").stdout,
                         "<p:r xmlns:p='urn:2' xmlns='urn:d'>à</p:r>\n"
                         "<r xmlns:p='urn:1' xmlns='urn:d' p:k='1'/>\n")

    def test_large_documents_and_many_names(self):
        many = "".join(f"<n{n}/>" for n in range(30000))
        data = f"<a><!--{'-x' * 200000}-->{many}<b k='{'y' * 300000}'>1</b></a>" * 3
        self.assertEqual(run("return q select //b/text() from S", data).stdout, "1\n" * 3)


class BadInput(unittest.TestCase):
    def test_reading_goes_on_after_each_kind_of_fault(self):
        for broken, cause in [
                ("<a><b>x</c></a>", "column 8, </c> stands where </b> should"),
                ("<a>x & y</a>", "column 6, this & starts no reference"),
                ("<a>&nbsp;</a>", "column 4, the entity &nbsp; is not defined; give the DTD"),
                ("<a>&#xG;</a>", "is no character"),
                ("<a k=1>x</a>", "needs quotes"),
                ("<a k='1' k='2'>x</a>", "given twice"),
                ("<a k='1>x</a>", "is a quote missing?"),
                ("<a><b>cut", "is not closed before the next document"),
                ("<a><b", "expected an attribute or the end of the tag"),
                ("<a><!-- cut", "is not closed before the next document"),
                ("<a>x</b>", "</b> stands where </a> should"),
                ("</a>", "closes nothing"),
                ("stray", "outside any element"),
                ("<a>" * 300 + "x" + "</a>" * 300, "deeper than the limit of 256"),
                ("<a>" + "x" * (17 << 20) + "</a>", "limit of 16 MB")]:
            for start, end, options in [("", "", []), ("<log>", "</log>", ["--records", "log/a"])]:
                if options and broken == "stray":
                    continue
                with self.subTest(broken[:30], options=options):
                    found, result = texts(f"{start}<a>1</a>\n{broken}\n<a>2</a>\n<a>3</a>{end}",
                                          *options)
                    self.assertEqual((found, result.status), (["1", "2", "3"], 3))
                    self.assertIn("in.xml:2: set aside: at line ", result.stderr)
                    self.assertIn("1 record was set aside", result.stderr)
                    self.assertIn(cause if not options or broken != "</a>" else "", result.stderr)

    def test_many_documents_that_are_cut_short(self):
        found, result = texts("".join(f"<a><b>cut<a>{n}</a>" for n in range(500)))
        self.assertEqual(found, [str(n) for n in range(500)])
        self.assertIn("500 records were set aside", result.stderr)

    def test_many_sections_that_are_never_closed(self):
        """Searching the rest of the input for each would take minutes."""
        for line in ["<a><!-- 1</a>", "<a><![CDATA[ 1</a>", "<a><?p 1</a>", "<!DOCTYPE a ["]:
            found, result = texts(f"{line}\n" * 200000 + "<a>2</a>")
            self.assertEqual(found, ["2"])
            self.assertRegex(result.stderr, "200,?000 records were set aside")

    def test_a_cut_comment_does_not_end_with_a_later_one(self):
        found, result = texts("<a><!-- cut</a>\n<a>1</a>\n<a><!-- whole -->2</a>")
        self.assertEqual((found, result.status), (["1", "2"], 3))

    def test_the_children_of_a_broken_document_are_no_documents(self):
        for data in ["<a>\n  <a>in</a>\n  <x></y>\n  <a>in</a>\n</a>\n<a>1</a>",
                     "<a><a>in</a><a></y></a><a>in</a></a><a>1</a>"]:
            self.assertEqual(texts(data)[0], ["1"])

    def test_what_is_no_character_becomes_the_replacement_character(self):
        declared = b"<?xml version='1.0' encoding='%s'?>"
        for start, bad in [
                (b"", b"\xe9"), (b"", b"\xe2\x82"), (b"", b"\x01"), (b"", b"\0"), (b"", b"&#0;"),
                (b"", b"&#x1B;"), (b"", b"&#xD83D;"), (b"", b"&#56832;"), (b"", b"\xef\xbf\xbf"),
                (b"", b"&#x99999999999;"), (declared % b"US-ASCII", b"\xe9"),
                (declared % b"windows-1252", b"\x81"), (declared % b"latin1", b"\x02"),
                (b"<!DOCTYPE a [<!ENTITY e '&#1;'>]>", b"&e;")]:
            with self.subTest(bad):
                result = run("return q select * from S",
                             b"<a>1</a>%s<a\nk='%s'>x%sy</a><a>2</a>" % (start, bad, bad))
                self.assertEqual(result.succeeded().stdout,
                                 "<a>1</a>\n<a\nk='\ufffd'>x\ufffdy</a>\n<a>2</a>\n")
                self.assertRegex(result.stderr, r"\Ain.xml:2: warning: .*--encoding\n\Z")

    def test_what_only_looks_like_a_bad_character_is_kept(self):
        found, result = texts("<a>&#xD83D;&#xDE00;</a>\x1e<a><![CDATA[&#1;]]></a>\x1a")
        self.assertEqual((found, result.stderr), (["😀", "&amp;#1;"], ""))

    def test_an_unknown_encoding_is_named(self):
        found, result = texts(b"<?xml version='1.0' encoding='nosuch'?><a>\xe9</a><a>1</a>")
        self.assertEqual((found, result.status), (["1"], 3))
        self.assertIn("its encoding, nosuch, is unknown", result.stderr)

    def test_entities_have_limits_and_open_nothing(self):
        laughs = "".join(f"<!ENTITY e{n} '{f'&e{n + 1};' * 10}'>" for n in range(12))
        for subset, cause in [(laughs + "<!ENTITY e12 'x'>", "limit of 1 MB"),
                              ("<!ENTITY e0 '&e0;'>", "deeper than the limit of 16"),
                              ("<!ENTITY e0 '<b>'>", "</a> stands where </b> should"),
                              ("<!ENTITY e0 SYSTEM 'own.txt'>", "is external"),
                              ("<!ENTITY % p SYSTEM 'own.dtd'>%p;", "is not defined")]:
            with self.subTest(cause):
                found, result = texts(f"<!DOCTYPE a SYSTEM 'own.dtd' [{subset}]><a>&e0;</a>"
                                      "<a>1</a>", files=[("own.txt", "read"),
                                                         ("own.dtd", "<!ENTITY e0 'read'>")])
                self.assertEqual((found, result.status), (["1"], 3))
                self.assertIn(cause, result.stderr)

    def test_an_entity_that_may_hide_records_is_set_aside(self):
        start = """<!DOCTYPE r [<!ENTITY e '<a>0</a>'><!ENTITY via 'x &e;'><!ENTITY me '&me;'>
            <!ENTITY far SYSTEM 'far.xml'><!ENTITY t 'x &amp; &u;'><!ENTITY u 'y'>]><r><a>1</a>"""
        for between, cause in [("&e;", "&e; holds elements"), ("x &via;", "&e; holds elements"),
                               ("&far;", "is external"), ("&nope;", "is not defined"),
                               ("&me;", "limit of 16 levels"), ("&t; &lt; &#65;", ""),
                               ("<other>&e;</other>", "")]:
            with self.subTest(between):
                found, result = texts(f"{start}{between}<a>2</a></r>", "--records", "/r/a")
                self.assertEqual((found, result.status), (["1", "2"], 3 if cause else 0))
                self.assertIn(cause, result.stderr)


class Schemas(unittest.TestCase):
    def test_a_dtd_gives_entities_and_includes_nothing(self):
        files = [("s.dtd", "<!ENTITY % more SYSTEM 'more.dtd'>%more;<!ENTITY e '&#233;&f;'>"
                           "<!ENTITY f '!'>"), ("more.dtd", "<!ENTITY e 'read'>")]
        self.assertEqual(texts("<a>&e;</a>", "--schema", "s.dtd", files=files)[0], ["é!"])

    DEFAULTS = """<!ENTITY e 'é'><!ENTITY c '<b/>'><!-- <!ATTLIST a no CDATA 'no'> -->
        <!ATTLIST a given CDATA 'no' kind (x | y) "y" id ID #IMPLIED v CDATA #FIXED '1 > 0'
                    note NOTATION (n) 'n' text CDATA '&e;&amp;&lt;"&#10;'>
        <!ATTLIST a kind CDATA 'no' id CDATA 'no'><!ATTLIST b xml:lang CDATA 'en'>"""

    def test_attribute_defaults_apply(self):
        data = "<a given='yes'><b>1</b>&c;</a>"
        expected = [{"@given": "yes", "@kind": "y", "@v": "1 > 0", "@note": "n", "@text": 'é&<"',
                     "b": [1, None], "b.@lang": ["en", "en"]}]
        self.assertEqual(run("FROM e", f"<!DOCTYPE a [{self.DEFAULTS}]>{data}<b/>").fields,
                         [*expected, {}])
        self.assertEqual(run("FROM e", data, "--schema", "s.dtd",
                             files=[("s.dtd", self.DEFAULTS)]).fields, expected)

    def test_the_defaults_of_a_document_come_before_those_of_the_schema(self):
        data = "<!DOCTYPE r [<!ATTLIST a x CDATA 'own' y CDATA #IMPLIED>]><r><a/><a x='1'/></r>"
        schema = "<!ATTLIST a x CDATA 's' y CDATA 's' z CDATA 's'>"
        self.assertEqual(run("FROM e", data, "--records", "//a", "--schema", "s.dtd",
                             files=[("s.dtd", schema)]).fields,
                         [{"@x": "own", "@z": "s"}, {"@x": 1, "@z": "s"}])

    def test_defaults_have_a_limit(self):
        found, result = texts(f"<!DOCTYPE a [<!ATTLIST b k CDATA '{'x' * 100000}'>]>"
                              f"<a>{'<b/>' * 200}</a><a>1</a>")
        self.assertEqual((found, result.status), (["1"], 3))
        self.assertIn("limit of 16 MB", result.stderr)

    def test_an_xsd_loses_no_match_in_a_document_that_breaks_it(self):
        schema = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
            <xs:element name="a" type="A"/><xs:complexType name="A"><xs:sequence>
            <xs:element name="t" type="xs:string"/><xs:element name="x" type="xs:string"/>
            </xs:sequence></xs:complexType></xs:schema>"""
        result = run("return q select //t/text() from S", "<a><t>1</t><x><y><t>2</t></y></x></a>",
                     "--schema", "s.xsd", files=[("s.xsd", schema)])
        self.assertEqual(result.succeeded().stdout, "1\n2\n")

    def test_bad_options(self):
        for options, cause in [(["--schema", "none.dtd"], "cannot read none.dtd"),
                               (["--schema", "in.xml"], "neither an XSD nor a DTD"),
                               (["--records", "//a[b]"], "put the condition in the rule"),
                               (["--records", "a/@b"], "a path to elements")]:
            result = run("FROM e", "<a/>", *options)
            self.assertEqual((result.status, len(result.stderr.splitlines())), (2, 1), options)
            self.assertIn(cause, result.stderr)


class Xes(unittest.TestCase):
    def test_types_order_and_trace_attributes(self):
        log = """<log><global scope="event"><string key="g" value="default"/></global><trace>
            <event><date key="time:timestamp" value="2020-01-02T00:00:00+01:00"/>
              <string key="concept:name" value="b &amp; c"/><boolean key="ok" value="true"/>
              <list key="l"><values><int key="i" value="1"/><int key="i" value="2"/></values></list>
              <container key="c"><float key="x" value="0.5"/></container>
              <string key="s" value="007"><int key="meta" value="9"/></string></event>
            <string key="concept:name" value="t1"/></trace><trace/>
            <event><date key="time:timestamp" value="2020-01-01T00:00:00Z"/></event></log>"""
        result = run('FROM e SELECT case, activity, ok, l, c.x, s, s.meta, _line', log,
                     name="in.xes").succeeded()
        self.assertEqual([list(row.values())[1:] for row in result.rows], [
            ["2020-01-01T00:00:00Z", None, None, None, None, None, None, None, 8],
            ["2020-01-01T23:00:00Z", "t1", "b & c", True, [1, 2], 0.5, "007", 9, 2]])

    def test_each_value_has_the_type_of_its_element(self):
        cases = [("string", "1.10", "1.10"), ("string", "true", "true"), ("string", "", ""),
                 ("id", "12", "12"), ("int", "007", 7), ("int", " +5", 5), ("float", "1.5E2", 150),
                 ("float", "NaN", None), ("boolean", "0", False),
                 ("date", "2020-01-01T01:00:00+01:00", "2020-01-01T00:00:00Z")]
        log = "".join(f"<event><{kind} key='v' value='{text}'/></event>" for kind, text, _ in cases)
        for rules in ["FROM e", "FROM e SELECT v"]:
            self.assertEqual(run(rules, f"<log>{log}</log>", name="in.xes").fields,
                             [{"v": value} for _, _, value in cases])

    def test_a_first_trace_without_times_is_set_aside(self):
        bare = '<trace><event><int key="n" value="1"/></event></trace>'
        timed = ('<trace><event><date key="time:timestamp" value="2020-01-01T00:00:00Z"/>'
                 '<int key="n" value="2"/></event></trace>')
        head = '<log><global scope="event"><date key="time:timestamp" value="1970-01-01"/></global>'
        window = "FROM e AGGREGATE sum(n) AS n WITHIN 1 day"
        for rules, count in [(window, 1), ("FROM e SELECT n", 5000), (window, 30000)]:
            result = run(rules, f"{head}{bare * count}{timed}</log>", name="in.xes")
            self.assertEqual(([row["n"] for row in result.rows], result.status), ([2], 3))
        self.assertEqual(run("FROM e", f"{head}{bare}</log>", name="in.xes").fields, [{"n": 1}])
        self.assertEqual(run(window, f"{head}{bare}</log>", name="in.xes").status, 2)

    def test_traces_longer_than_a_batch(self):
        events = "".join(f'<event><int key="ts" value="{n}"/></event>' for n in range(2500))
        log = "<log>" + "".join(f'<trace><int key="concept:name" value="{n}"/>{events}</trace>'
                                for n in range(3)) + "</log>"
        self.assertEqual(run("FROM e BY case AGGREGATE sum(ts) AS n", log, name="in.xes").fields,
                         [{"case": n, "n": sum(range(2500))} for n in range(3)])
