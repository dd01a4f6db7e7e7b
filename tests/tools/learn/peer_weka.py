"""The learner's gain ratio and trees against Weka's, from Debian's package `weka`."""

import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import ROOT

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
ROUNDS = int(os.environ.get("ENSUE_ROUNDS", 24))
PROBE_SOURCES = ["tests/tools/learn/gain_probe.c", "src/tools/learn/search/gain.c",
                 "src/tools/learn/search/tree.c", "src/base/array.c", "src/base/memory.c",
                 "src/base/context.c", "src/base/threads.c",
                 "src/base/allocator/host_blocks.c", "src/base/allocator/slabs.c"]


def output_of(*command, stdin=""):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True,
                          cwd=ROOT, timeout=harness.HANG_SECONDS).stdout


def weka(name, *options):
    return output_of("java", "-XX:TieredStopAtLevel=1", "-cp", WEKA, f"weka.{name}", *options)


def draw_examples(seed, categories):
    """A class that changes at a few values, with noise."""
    chance = random.Random(seed)
    top = categories or chance.choice([20, 100, 10000])
    cuts = [chance.randrange(top) for _ in range(chance.randint(1, 6))]
    flips = chance.choice([0, 0.05, 0.2, 0.35])
    values = chance.choices(range(top), k=chance.choice([40, 150, 600, 2000]))
    return [(value, (sum(value > cut for cut in cuts) + (chance.random() < flips)) % 2)
            for value in values]


class Weka(unittest.TestCase):
    def compare(self, categories):
        with tempfile.TemporaryDirectory() as folder:
            probe, data = Path(folder, "probe"), Path(folder, "data.arff")
            output_of("cc", "-std=c11", "-D_GNU_SOURCE", "-Isrc", *PROBE_SOURCES, "-lm",
                      "-o", probe)
            kind = str(set(range(categories))) if categories else "numeric"
            largest_tree = 0
            for seed in range(ROUNDS):
                examples = draw_examples(seed, categories)
                data.write_text(f"@relation r\n@attribute v {kind}\n@attribute c {{0,1}}\n@data\n"
                                + "".join(f"{value},{mark}\n" for value, mark in examples))
                ratio, *leaves = output_of(
                    probe, *["categories"] * bool(categories),
                    stdin="".join(f"{value} {mark}\n" for value, mark in examples)).splitlines()
                ranking = weka("attributeSelection.GainRatioAttributeEval", "-i", data)
                tree = weka("classifiers.trees.J48", "-t", data, "-no-cv")
                largest_tree = max(largest_tree, len(leaves))
                with self.subTest(seed=seed):
                    printed = re.search(r"Ranked attributes:\s+(\S+)", ranking)[1]
                    digits = max(len(printed.partition(".")[2]), 3)
                    self.assertAlmostEqual(float(ratio), float(printed), delta=10 ** -digits)
                    self.assertEqual(leaves, [f"{mark} {size}" for mark, size
                                              in re.findall(r": ([01]) \(([1-9]\d*)\.0", tree)])
            self.assertGreater(largest_tree, 3)

    def test_numbers(self):
        self.compare(0)

    def test_categories(self):
        self.compare(7)
