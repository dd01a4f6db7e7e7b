"""The automaton against libxml2, on seeded random documents and paths."""

import json
import math
import random
import re
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import harness
from reference import libxml2
from trials import random_xml
from trials.rounds import seeds

ROUNDS = 40
OMISSIONS = ["unification", "elimination", "delay", "reduction",
             "unification,elimination,delay,reduction"]


def text_of(markup):
    """Fails unless the output is well-formed."""
    return "".join(ElementTree.fromstring(f"<_>{markup}</_>").itertext())


def is_same(printed, value):
    if isinstance(value, bool):
        return printed == str(value).lower()
    if isinstance(value, float):
        return "e" not in printed and (printed == "NaN" if math.isnan(value) else
                                       math.isclose(float(printed), value, rel_tol=1e-12))
    return printed == value


class XmlProperty(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.input, self.schema = Path(folder.name, "in.xml"), Path(folder.name, "in.dtd")

    def rounds(self, count=ROUNDS):
        for seed in seeds(count):
            yield random.Random(f"{self.id()} {seed}")

    def write(self, rng, documents):
        self.input.write_bytes(b"".join(d + rng.choice([b"", b"\n"]) for d in documents))
        self.schema.write_text(random_xml.schema(rng))

    def query(self, queries, *options):
        return harness.on_any_threads(harness.ensue, "run", "-e", queries, self.input,
                                      "--to", "jsonl", *options)

    def cut_everywhere(self, queries, *options):
        return harness.cut_everywhere(queries, self.input, "to=jsonl", *options)

    def hold_against_libxml2(self, rng, document_count, path_count, depth):
        documents = [random_xml.document(rng, depth) for _ in range(document_count)]
        paths = [random_xml.path(rng) if rng.random() < 0.75 else
                 random_xml.expression(rng, 1, lambda: random_xml.path(rng, 1))
                 for _ in range(path_count)]
        queries = "\n".join(f"return q{n} select {path} from S" for n, path in enumerate(paths))
        self.write(rng, documents)
        result = self.query(queries, "--schema", self.schema).succeeded()
        found = {}
        for row in result.rows:
            found.setdefault((row["_time"], row["_rule"]), []).append(text_of(row["xml"]))
        for place, document in enumerate(documents, 1):
            for n, value in enumerate(libxml2.evaluate(document, paths)):
                ours = found.get((place, f"q{n}"), [])
                agrees = ours == value if isinstance(value, list) else is_same(*ours, value)
                self.assertTrue(agrees, (paths[n], document, ours, value))
        return queries, result.stdout

    def test_paths_with_each_optimisation_on_and_off(self):
        for rng in self.rounds():
            # With few paths, much is skipped; with many, much is shared.
            queries, rows = self.hold_against_libxml2(rng, 25, rng.choice([1, 2, 40]), 4)
            for omitted in OMISSIONS:
                again = self.query(queries, "--schema", self.schema, "--xml-without", omitted)
                self.assertEqual(again.succeeded().stdout, rows, (queries, omitted))

    def test_input_cut_at_every_offset(self):
        for rng in self.rounds(ROUNDS // 4):
            queries, rows = self.hold_against_libxml2(rng, 3, 4, 2)
            omitted = [f"xml-without={rng.choice(OMISSIONS)}"] if rng.random() < 0.5 else []
            self.assertEqual(self.cut_everywhere(queries, f"schema={self.schema}", *omitted), rows)

    def test_records_are_the_outermost_matches(self):
        for rng in self.rounds(ROUNDS // 4):
            documents = [random_xml.element(rng, 3, []).encode() for _ in range(2)]
            self.write(rng, documents)
            tag = random_xml.name(rng)
            rows = self.cut_everywhere("return q select * from S", f"records=//{tag}")
            expected = [text for document in documents for text in
                        libxml2.evaluate(document, [f"//{tag}[not(ancestor::{tag})]"])[0]]
            self.assertEqual([text_of(json.loads(row)["xml"]) for row in rows.splitlines()],
                             expected)

    def test_a_damaged_document_is_set_aside_if_libxml2_refuses_it(self):
        for rng in self.rounds(ROUNDS // 2):
            damaged = []
            for _ in range(80):
                text = random_xml.element(rng, 2, [])
                at = rng.randrange(len(text))
                text = text[:at] + rng.choice("<>&/\"'= x\x01") + text[at + rng.randint(0, 2):]
                # A section that is left open takes in the documents after it.
                if not re.search(r"<[?!]", text):
                    damaged.append(f"<doc>{text}</doc>\n".encode())
            self.input.write_bytes(b"".join(b"<doc id='1'/>\n" + text for text in damaged))
            rows = self.query(f"return q select count(doc/@id) + 0 * count({random_xml.path(rng)}) "
                              "from S").rows
            # Bad characters are mended in texts and values, which is just where ! may stand.
            mended = [re.sub(rb"\x01|&#x?\d+;", b"!", text) for text in damaged]
            expected = "".join("1" + "0" * libxml2.is_well_formed(text) for text in mended)
            self.assertEqual("".join(row["xml"] for row in rows), expected, damaged)
            self.input.write_bytes(b"".join(damaged[:5]))
            self.cut_everywhere("return q select * from S")

    def test_activation_against_every_pair(self):
        def paths_of(rng, number):
            return f"${number}/*/" + random_xml.path(rng, 0, True)

        for rng in self.rounds():
            documents = [random_xml.element(rng, 1, []) for _ in range(70)]
            streams = [rng.choice("AAB") for _ in documents]
            self.input.write_text("".join(f"<d s='{s}' n='{n}'>{text}</d>" for n, (s, text)
                                          in enumerate(zip(streams, documents))))
            sides = [f"${n}/d/" + rng.choice(["*/*", "*//@x", "*//text()", "*/*[1] * 1"])
                     for n in rng.sample([1, 2], 2)]
            where = rng.choice([
                f" {rng.choice(['=', '=', '<', '>='])} ".join(sides) + " and $2/d/@n > 45",
                f" {rng.choice(['=', '!=', '>'])} ".join(sides),
                random_xml.expression(rng, 0, lambda: paths_of(rng, rng.randint(1, 2)))])
            reach = rng.choice([5, 1000])
            result = self.query("return q select <p>{$1/d/@n},{$2/d/@n}</p> chaining A, B "
                                f"where {where} while {reach} s", "--type", "@s").succeeded()
            test = "boolean(" + where.replace("$1", "/pair/one").replace("$2", "/pair/two") + ")"
            expected = []
            for i in (i for i, stream in enumerate(streams) if stream == "A"):
                for j in range(i + 1, min(i + reach + 1, len(streams))):
                    pair = (f"<pair><one><d s='A' n='{i}'>{documents[i]}</d></one>"
                            f"<two><d s='B' n='{j}'>{documents[j]}</d></two></pair>")
                    if streams[j] == "B" and libxml2.evaluate(pair.encode(), [test])[0]:
                        expected.append((j, i))
                        break
            self.assertEqual([row["xml"] for row in result.rows],
                             [f"<p>{i},{j}</p>" for j, i in sorted(expected)], where)
