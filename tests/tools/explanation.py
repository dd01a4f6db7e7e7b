"""Reads what `ensue explain` prints."""

import re

import harness


def sections_of(text):
    """For each rule, maps the first word of each heading to the lines under it."""
    rules = {}
    for line in filter(None, text.splitlines()):
        if not line.startswith(" "):
            sections = rules.setdefault(line, {})
        elif not line.startswith("    "):
            lines = sections.setdefault(line.split()[0].strip(","), [])
        else:
            lines.append(" ".join(line.split()))
    return rules


def funnel_of(sections):
    """Pairs of a count and its words."""
    pairs = (re.fullmatch(r"([\d,]+) (.*)", line).groups() for line in sections["Funnel"])
    return [(int(count.replace(",", "")), words) for count, words in pairs]


def explained(rules, events, *options, form="jsonl"):
    """The sections of the last rule."""
    result = harness.run(rules, events, *options, form=form, command="explain").succeeded()
    return list(sections_of(result.stdout).values())[-1]
