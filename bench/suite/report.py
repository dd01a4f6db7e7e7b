"""The lines of the printed table."""

import textwrap

from .outcomes import Measurement
from .rows import Entry
from .targets import CLOCK_STEP, MEGABYTE, Verdict

LONGEST_ANSWER = 14


def _columns(label: str, seconds: str, megabytes: str, answer: str, remark: str = "") -> str:
    return f"  {label:<10}{seconds:>9}{megabytes:>9}{answer:>22}  {remark}".rstrip()


def header(runs: int) -> str:
    return (f"CPU seconds are the median of {runs} runs on one thread. "
            "Y is the yardstick's time on sequence.\n\n"
            + _columns("program", "CPU s", "peak MB", "answer"))


def entry_line(entry: Entry, events: int, label: str = "") -> str:
    """`events` is the size of the row's whole input."""
    program, outcome = entry.job.program, entry.outcome
    label = label or program.label
    if not isinstance(outcome, Measurement):
        # On lines of its own, so that the caret under a refused rule stays in its column.
        reason = textwrap.indent(str(outcome), " " * 4)
        return f"  {label:<10}{type(outcome).__name__.lower():>9}\n{reason}"
    remarks = []
    if entry.expected and entry.disagrees:
        remarks.append("WRONG: the rows have other values"
                       if entry.expected.answer == outcome.answer
                       else f"WRONG: expected {entry.expected.answer}, got {outcome.answer}")
    if outcome.events != events:
        rate = outcome.events / max(outcome.seconds, CLOCK_STEP)
        remarks.append(f"first {outcome.events:,} rows, {rate:,.0f} a second")
    if program.note:
        remarks.append(program.note)
    return _columns(label,
                    f"{outcome.seconds:.3f}" if program.timed else "-",
                    f"{outcome.peak_bytes / MEGABYTE:.1f}" if program.timed else "-",
                    _shortened(outcome.answer), "; ".join(remarks))


def verdict_line(target: str, verdict: Verdict | None) -> str:
    if verdict is None:
        return f"  {'unjudged':<10}{'-':>9}  {target}"
    return f"  {'met' if verdict.met else 'MISSED':<10}{verdict.reached:>9}  {target}"


def summary(verdicts: list[Verdict | None], broken_rows: list[str]) -> str:
    met = [verdict.met for verdict in verdicts if verdict]
    line = (f"Targets: {met.count(True)} met, {met.count(False)} missed, "
            f"{verdicts.count(None)} unjudged.")
    if broken_rows:
        return f"{line} Refused, failed or wrong: {', '.join(broken_rows)}."
    return f"{line} All answers agree."


def _shortened(answer: int) -> str:
    digits = str(answer)
    if len(digits) <= LONGEST_ANSWER:
        return f"{answer:,}"
    return f"{digits[:4]}... {len(digits)} digits"
