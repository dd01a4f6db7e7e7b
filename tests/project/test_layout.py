"""Folders stay small, and those of src include only what the architecture page allows them."""

import collections
import functools
import re
import unittest

from harness import ROOT

SOURCES = sorted((ROOT / "src").rglob("*.[ch]*"))
TESTS = sorted(path for path in (ROOT / "tests").rglob("*") if path.suffix in (".py", ".c", ".h"))
TABLE = re.findall(r"^\| `src/(\w+)` \|.*\|([^|\n]*)\|$",
                   (ROOT / "docs/architecture.md").read_text(), re.M)
USES = {folder: re.findall(r"`(\w+)`", uses) for folder, uses in TABLE}
MAX_FILES = 30


@functools.cache
def allowed(folder):
    """Itself, what it may use, and what those may."""
    return {folder}.union(*map(allowed, USES[folder]))


def folder_of(path):
    return path.relative_to(ROOT / "src").parts[0]


class Layout(unittest.TestCase):
    maxDiff = None

    def test_each_folder_is_in_the_table(self):
        self.assertEqual(sorted(USES), sorted(path.name for path in (ROOT / "src").iterdir()))

    def test_includes_keep_to_the_table(self):
        against = [f"{path.relative_to(ROOT)} includes from {other}" for path in SOURCES
                   for other in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
                   if other not in allowed(folder_of(path))]
        self.assertEqual(against, [])

    def test_only_the_front_ends_know_a_language(self):
        knowing = [path.name for path in SOURCES if folder_of(path) != "frontend"
                   and re.search(r'is_qlmxs|#include "frontend/\w+/', path.read_text())]
        self.assertEqual(knowing, [])

    def test_no_type_name_is_defined_twice(self):
        pattern = r"^(?:\}|typedef (?!struct \w+ \w+;)[^;{\n]*(?:\{[^}\n]*\})?) \*?(\w+);"
        names = collections.Counter(name for path in SOURCES
                                    for name in re.findall(pattern, path.read_text(), re.M))
        self.assertGreater(len(names), 300)
        self.assertEqual([name for name, count in names.items() if count > 1], [])

    def test_a_large_folder_has_subfolders(self):
        sizes = collections.Counter(str(path.parent.relative_to(ROOT)) for path in SOURCES + TESTS)
        self.assertEqual({folder: size for folder, size in sizes.items() if size > MAX_FILES}, {})

    def test_each_test_is_in_a_folder(self):
        self.assertEqual([path.name for path in TESTS if path.parent.name == "tests"], ["run.py"])
