"""Scores as text for people, and as JSON."""

from collections.abc import Mapping
from typing import Any

import msgspec


def as_json(scores: Mapping[str, Any]) -> str:
    return msgspec.json.format(msgspec.json.encode(scores)).decode() + "\n"


def as_table(scores: Mapping[str, Any]) -> str:
    """A column for each level, a row for each score, and intervals in brackets."""
    groups = {
        name: group for name, group in msgspec.to_builtins(scores).items() if "proteins" in group
    }
    names = dict.fromkeys(name for group in reversed(groups.values()) for name in group)
    rows = [
        ["", *groups],
        *([name, *(_cell(g.get(name)) for g in groups.values())] for name in names),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def held_out_table(report: Mapping[str, Any]) -> str:
    """The main table of a training run's scores: whole test proteins, with all the evidence."""
    whole = report["whole proteins"]
    return as_table(whole.get("with homology") or whole["network alone"])


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['value']:.3f} [{value['low']:.2f}, {value['high']:.2f}]"
    return "" if value is None else f"{value:,.0f}"
