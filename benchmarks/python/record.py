"""What a run measured. record.proto describes the fields."""

import dataclasses
import json
from pathlib import Path

from treefold.bench.cases import Case


@dataclasses.dataclass
class Result:
    case: Case
    threads: int
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    failures: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Record:
    started: str
    device: str
    cpu_target: str
    platform: str
    budget_seconds: float
    load_average: float
    hardware: str = ""
    versions: dict[str, str] = dataclasses.field(default_factory=dict)
    cpu_targets: dict[str, str] = dataclasses.field(default_factory=dict)
    left_out: dict[str, str] = dataclasses.field(default_factory=dict)
    complete: bool = False
    results: list[Result] = dataclasses.field(default_factory=list)

    def save(self, path: Path) -> None:
        """Replaces the file in one step, so that a killed run leaves a whole record."""
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(self, default=vars) + "\n")
        draft.replace(path)

    def by_threads(self) -> dict[int, list[Result]]:
        groups: dict[int, list[Result]] = {}
        for result in self.results:
            groups.setdefault(result.threads, []).append(result)
        return groups
