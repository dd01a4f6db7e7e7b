"""An event or a rule's row, with what the language promises about its place in the output."""

from dataclasses import dataclass


@dataclass
class Row:
    time: int
    fields: dict
    stream: str = ""
    # The number of the input event, which the rows that FROM rules make from it keep.
    place: int = 0
    key: tuple = ()
    # A key's rows come in the order of their ranks; the order of equal ranks is open.
    rank: object = 0
    # Where the language leaves `_time` open, it lies from `time` to this.
    latest_time: float = None
    # The language leaves open whether this row is printed.
    optional: bool = False
    # A window's row counts as just before its time.
    ends_window: bool = False

    def get(self, name):
        return self.time if name == "_time" else self.fields.get(name)


def by_key(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row.key, []).append(row)
    return groups
