"""The operators of QLMXS. Paths themselves are held against libxml2 in test_xml_property.py."""

import tempfile
import unittest
from pathlib import Path

import harness


def run(queries, *options, **streams):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in streams.items():
            Path(folder, f"{name}.xml").write_text(text)
        return harness.ensue("run", "-e", queries, *(f"{name}={name}.xml" for name in streams),
                             *options, cwd=folder)


def lines(queries, *options, **streams):
    result = run(queries, *options, **streams).succeeded()
    assert result.stderr == "", result.stderr
    return result.stdout.splitlines()


def quotes(*rows):
    return "".join(f"<q ts='{ts}' v='{v}'/>" for ts, v in rows)


class Algebra(unittest.TestCase):
    def test_the_queries_of_the_papers_table_2(self):
        issue = ("<issue><articles><article><title>T</title></article><article/>"
                 "<article><endPage>9</endPage></article></articles></issue>")
        for path, expected in [
                ("/issue/articles/article/title/text()", ["T"]),
                ("/issue/articles/article/endPage/text()", ["9"]),
                ("/issue/articles/article[title/text() or endPage/text()]",
                 ["<article><title>T</title></article>",
                  "<article><endPage>9</endPage></article>"])]:
            query = f"return Q select {path} from S"
            self.assertEqual(lines(query, S=issue), expected)
            self.assertEqual(run(query, "--count", S=issue).fields, [{"count": len(expected)}])

    def test_where_applies_to_the_selected_nodes_only_if_it_begins_their_path(self):
        data = "<a><b k='x'>1</b><b k='y'>2</b><b k='y'>3</b></a><a><b k='x'>4</b></a>"
        for selected, where, expected in [("a/b/text()", "a/b[@k='y']", "23"),
                                          ("a/b/text()", "//b[@k='y']", "123"),
                                          ("a/b/text()", "a/b/@k = 'y'", "123"),
                                          ("a/b[2]/text()", "a/b[@k='y']", "2"),
                                          ("a/b[@k='y']/text()", "a/b[3]", "3"),
                                          ("a/b/text()", "count(a/b) - 1", "123")]:
            self.assertEqual(lines(f"return o select {selected} from S where {where}", S=data),
                             list(expected), (selected, where))

    def test_union_is_in_time_order(self):
        rows = run("return o select q/@v from A + B", "--to", "jsonl",
                   A=quotes((1, "a"), (5, "c")), B=quotes((3, "b"))).rows
        self.assertEqual([(row["_time"], row["xml"]) for row in rows],
                         [(1, "a"), (3, "b"), (5, "c")])

    def test_a_date_is_the_time_only_if_one_is_needed(self):
        def books(*dates):
            return "".join(f"<b><date>{date}</date><t>{n}</t></b>" for n, date in enumerate(dates))
        titles = "return o select b/t/text() from S"
        pairs = "return o select $2/b/t/text() chaining S, S"
        data = books("2001-01-01", "1987-01-01", "March 1999")
        self.assertEqual(lines(titles, S=data), ["0", "1", "2"])
        self.assertEqual(lines(pairs, S=data), ["1", "2"])
        self.assertEqual(run(titles, "--time", "date", S=data).status, 3)
        self.assertEqual(lines(titles, "--sort", S=books("2001-01-01", "1987-01-01")), ["1", "0"])
        self.assertEqual(lines(pairs + " while 2 days",
                               S=books("2001-01-01", "2001-02-01", "2001-02-02")), ["2"])

    def test_decomposition_takes_the_outermost(self):
        self.assertEqual(lines("return o select * from S/k where k/@n != 3",
                               S="<a><x><k n='1'><k n='2'/></k></x><k n='3'/><k n='4'/></a>"),
                         ["<k n='1'><k n='2'/></k>", "<k n='4'/>"])

    def test_partition_and_extraction(self):
        data = "<s n='A'><p>1</p></s><s n='B'><p>2</p></s><s n='A'><p>3</p><p>3</p></s>"
        self.assertEqual(lines("return by[s/@n] select s/p from S; "
                               "return a select p/text() from by['A']", S=data), list("133"))
        self.assertEqual(lines("return by[p] select s/p from S return a select * from by['2']",
                               S=data), ["<p>2</p>"])
        rows = run("return by[//p] select * from S", "--to", "jsonl", S=data).rows
        self.assertEqual([row["partition"] for row in rows], ["1", "2", "3"])

    def test_only_streams_that_nothing_reads_are_printed(self):
        queries = ("return a select <w>{q/@v}</w> from S -- a comment\n"
                   "return b select w/text() from a where w > 1\n"
                   "return c select <t>{.}</t> from b")
        self.assertEqual(lines(queries, S=quotes((1, 1), (2, 2))), ["<t>2</t>"])
        self.assertEqual(lines(queries, "--emit", "a", S=quotes((1, 1))), ["<w>1</w>"])

    def test_templates_escape_and_print_numbers_as_xpath_does(self):
        self.assertEqual(
            lines("""return o select <r a="{d/@t}" b='{{{$k}}}'>{d/@t}<!-- { -->
                {1 div 3 > 0},{1 div 0},{0 div 0},{-0},{d * 1000000},{1 div d}</r> from S
                setting k = 2 * 3""".replace("\n" + " " * 16, " "),
                  S="<d t='&lt;&amp;\"&apos;'>20000000000000000</d>"),
            ["<r a=\"&lt;&amp;&quot;&apos;\" b='{6}'>&lt;&amp;\"'<!-- { --> true,Infinity,NaN,0,"
             "20000000000000000000000,0.00000000000000005</r>"])

    def test_set_gives_and_overrides_variables(self):
        data = quotes((1, 1), (2, 5))
        query = "return o select q/@v from S setting least = 0 where q[@v > $least]"
        self.assertEqual(lines(query, S=data), ["1", "5"])
        self.assertEqual(lines(query, "--set", "least=2", S=data), ["5"])
        self.assertEqual(run(query, "--set", "most=2", S=data).status, 2)


class Chaining(unittest.TestCase):
    LOOP = """return o select <run n="{$n}" sum="{$sum}" last="{$2/q/@ts}"/> chaining A, B
              setting n = 0, sum = 0 where $1/q/@v > $2/q/@v
              processing n = $n + 1, sum = $sum + $1/q/@v while 10 s"""

    def runs(self, first, second):
        rows = run(self.LOOP, "--to", "jsonl", A=quotes(*first), B=quotes(*second)).succeeded().rows
        return [(row["_time"], *map(int, row["xml"].split('"')[1::2])) for row in rows]

    def test_a_run_ends_at_a_failing_pair_and_at_the_end(self):
        self.assertEqual(self.runs([(1, 5), (3, 7), (5, 0), (7, 0), (9, 4)],
                                   [(2, 1), (4, 1), (6, 1), (8, 1), (10, 1)]),
                         [(6, 2, 12, 4), (10, 1, 4, 10)])

    def test_only_the_latest_unpaired_document_pairs(self):
        self.assertEqual(self.runs([(1, 0), (2, 5)], [(0, 9), (3, 1), (4, 9)]), [(4, 1, 5, 3)])

    def test_a_run_ends_once_the_clock_is_past_its_deadline(self):
        self.assertEqual(self.runs([(1, 5), (11, 6), (12, 7)], [(2, 1), (12, 1), (13, 1)]),
                         [(12, 2, 12, 12)])
        self.assertEqual(self.runs([(1, 5), (11, 6)], [(2, 1), (13, 1)]),
                         [(12, 1, 5, 2), (13, 1, 6, 13)])

    def test_a_stream_can_chain_with_itself(self):
        data = quotes((1, 1), (2, 2), (3, 1), (4, 1))
        self.assertEqual(lines("return o select <p>{$1/q/@ts}{$2/q/@ts}</p> chaining S, S "
                               "where $1/q/@v = $2/q/@v", S=data), ["<p>13</p>", "<p>34</p>"])
        self.assertEqual(lines("return o select $2/q/@ts chaining (select * from S where q/@v = 1),"
                               " (select <q ts='{q/@ts}!'/> from S)", S=data), ["2!", "4!"])
        self.assertEqual(lines("return o select $seen chaining S, S setting seen = '' "
                               "processing seen = $2/q/@ts", S=data), ["4"])

    def test_equalities_make_one_key(self):
        query = "return o select $2/e/@n chaining S, S where $1/e/@c = $2/e/@c and "
        data = "".join(f"<e n='{n}' c='x' k='{n % 99999}'/>" for n in range(100000))
        self.assertEqual(lines(query + "$2/e/@k = $1/e/@k", S=data), ["99999"])
        data = "".join(f"<e n='{n}' c='y'><k>{n + 9}</k></e>" for n in range(40))
        data += ("<e c='x'><k>1</k><k>-0</k></e><e n='a' c='z'><k>1</k></e><e n='b' c='x'/>"
                 "<e n='c' c='x'><k>0.0</k></e><e n='d' c='x'><k>2</k><k>1</k></e>")
        self.assertEqual(lines(query + "$1/e/k = $2/e/k", S=data), ["d"])
        self.assertEqual(lines(query + "$1/e/k = $2/e/k[1] + 0", S=data), ["c"])


class Faults(unittest.TestCase):
    def test_each_is_refused_at_its_place(self):
        for query, at, cause in [
                ("select a/.. from S", "..", "the parent step '..' is outside"),
                ("select a[last()] from S", "last", "'last' is outside"),
                ("select ancestor::a from S", "ancestor", "the axis 'ancestor'"),
                ("select a | b from S", "|", "the union"),
                ("select a[//b] from S", "//b", "only at its node and below"),
                ("select a[$1/b] chaining S, T", "$1", "only at its node and below"),
                ("select a chaining S, T", "a c", "starts with $1/ or $2/"),
                ("select $2/a from S", "$2", "only chaining"),
                ("select $x from S", "$x", "no variable 'x'"),
                ("select * from S while 1 s", "while", "goes with chaining"),
                ("select * chaining S, T while 10", "10", "takes a duration"),
                ("select * chaining S, T processing n = 1", "n = 1", "no first value"),
                ("select * from S['v']", "S", "not partitioned"),
                ("select <a><b></a></a> from S", "</a></a>", "stands where </b> should"),
                ("select <a>{b}}</a> from S", "}</a>", "closes nothing"),
                ("select count(1) from S", "1", "takes a path"),
                ("select * frm S", "frm", "expected from or chaining"),
                ("select " + "(" * 99, "(" * 34, "nested at most 64")]:
            text = f"return o {query}"
            with self.subTest(query):
                result = harness.ensue("check", "-e", text)
                self.assertEqual(result.status, 2)
                self.assertIn(f"-e:1:{text.rindex(at) + 1}: error: ", result.stderr)
                self.assertIn(cause, result.stderr)
