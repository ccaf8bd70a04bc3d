"""What the plugin did in some processes of a script."""

from collections import Counter
from dataclasses import dataclass, field

from treefold._settings import Stats

HOSTS = ("torch", "onnxruntime", "jax")


@dataclass
class Tally:
    hosts: set[str] = field(default_factory=set)  # Those in which the plugin was on.
    served: Counter[str] = field(default_factory=Counter)
    declined: Counter[tuple[str, str]] = field(default_factory=Counter)  # By op and reason.
    varying: Counter[tuple[str, str]] = field(default_factory=Counter)  # Likewise; the audit's.
    problems: set[str] = field(default_factory=set)
    uncounted_processes: int = 0

    def add_stats(self, stats: Stats) -> None:
        self.served.update(stats["served"])
        for op, reasons in stats["declined"].items():
            self.declined.update({(op, reason): calls for reason, calls in reasons.items()})

    def add(self, other: "Tally") -> None:
        self.hosts |= other.hosts
        self.served += other.served
        self.declined += other.declined
        self.varying += other.varying
        self.problems |= other.problems
        self.uncounted_processes += other.uncounted_processes
