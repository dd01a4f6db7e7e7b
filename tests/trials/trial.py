"""One run of the command: several rules on the same events."""

import functools
import shlex
from dataclasses import dataclass, replace

import harness
from reference.rules import answer

from . import comparison, previous


@dataclass
class Trial:
    # Maps each printed rule's name to its text, which includes the streams that only it reads.
    rules: dict
    events: list
    form: str = "jsonl"
    until_end: bool = False

    @functools.cached_property
    def expected(self):
        """Maps each rule's name to the reference's rows."""
        return {name: answer(text, self.events, self.until_end)[name]
                for name, text in self.rules.items()}

    def add(self, name, text, rows):
        self.expected[name] = rows
        self.rules[name] = text

    def only(self, names):
        part = replace(self, rules={name: self.rules[name] for name in names})
        part.expected = {name: self.expected[name] for name in names}
        return part

    @property
    def text(self):
        return "\n".join(self.rules.values())

    @property
    def options(self):
        return ["--type", "type"] + (["--until", "end"] if self.until_end else [])

    @property
    def input(self):
        return {"jsonl": harness.jsonl_text, "csv": harness.csv_text}[self.form](self.events)

    def run(self, *options):
        options = *self.options, *options
        result = harness.on_any_threads(harness.run, self.text, self.input, *options,
                                        form=self.form).succeeded()
        previous.check(self.text, self.input.encode(), self.form, options, result.stdout)
        return result

    def as_shell_command(self):
        words = [harness.COMMAND, "run", "-e", self.text, *self.options, "--to", "jsonl"]
        return f"{shlex.join(words)} <<'END'\n{self.input}END"


def check_rows(trial):
    """The command prints the reference's rows, in an order that the language allows."""
    # The rows of a rule that reads derived streams are interleaved with those of their rules.
    plain_rules = [name for name, text in trial.rules.items() if "STREAM" not in text]
    comparison.check(trial.run().rows, trial.expected, plain_rules, trial.events[-1]["ts"])
