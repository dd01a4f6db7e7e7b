"""Finds patterns and trends in streams of events."""

from ._definitions import Aggregate
from ._engine import Engine, Row, run
from ._errors import EnsueWarning, Error, Failed, Refused
from ._explaining import Outcome, explain, test
from ._learning import learn, mine, score
from ._library import library

__all__ = ["Aggregate", "Engine", "EnsueWarning", "Error", "Failed", "Outcome", "Refused", "Row",
           "explain", "learn", "mine", "run", "score", "test"]
__version__: str = library.ensue_version().decode()
