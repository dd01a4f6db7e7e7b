"""The `python` blocks of a page of the manual, each with the `text` block that it prints."""

import contextlib
import io
import re

from harness import ROOT

EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.M | re.S)


def check(test, page, is_wanted=lambda code: True):
    """Later blocks see the names of earlier ones."""
    examples = [each for each in EXAMPLE.findall((ROOT / "docs" / page).read_text())
                if is_wanted(each[0])]
    test.assertTrue(examples)
    names = {}
    for code, output in examples:
        with test.subTest(code), contextlib.chdir(ROOT):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)
            test.assertEqual(printed.getvalue(), output)
