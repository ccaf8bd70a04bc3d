"""The report that `python -m treefold run` ends with."""

from collections import Counter

from treefold._cli.tally import HOSTS, Tally


def text(tally: Tally, audited: bool) -> str:
    if tally.hosts:
        lines = [f"treefold was on in {', '.join(sorted(tally.hosts))}."]
    elif tally.problems:
        lines = ["treefold was on in no host."]
    else:
        lines = [f"treefold was on in no host: the script imported none of {', '.join(HOSTS)}."]
    lines += sorted(tally.problems)
    if count := tally.uncounted_processes:
        lines.append(f"Not counted: {count} of its processes, which were killed or still run.")
    if tally.hosts or tally.served:
        lines += _section("Served", Counter({(op, ""): n for op, n in tally.served.items()}))
        lines += _section("Declined, and left to the host", tally.declined)
    if audited and "torch" in tally.hosts:
        lines += _section("PyTorch ops whose bits can still vary", tally.varying)
    if audited and (others := tally.hosts - {"torch"}):
        lines.append(f"The audit does not cover {' or '.join(sorted(others))}.")
    return "\n" + "\n".join(lines)


def _section(title: str, calls: Counter[tuple[str, str]]) -> list[str]:
    """The calls of each op, and its reason. Ops with one reason stay together."""
    if not calls:
        return [f"{title}: none"]
    width = max(len(op) for op, _ in calls)
    rows = sorted(calls.items(), key=lambda row: (row[0][1], -row[1], row[0][0]))
    return [f"{title}:", *(f"{n:>10,}  {op:<{width}}  {why}".rstrip() for (op, why), n in rows)]
