"""The places in a build folder that the benchmarks use."""

from dataclasses import dataclass
from pathlib import Path

from .outcomes import Failed

SOURCES = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Build:
    root: Path
    command: Path | None = None  # stands in for the folder's own ensue

    def program(self, relative_path: str) -> str:
        path = (self.command if relative_path == "ensue" else None) or self.root / relative_path
        if not path.is_file():
            raise Failed(f"{path} is missing: build the project first")
        return str(path)

    def folder(self, name: str) -> Path:
        path = self.root / "bench" / name
        path.mkdir(parents=True, exist_ok=True)
        return path
