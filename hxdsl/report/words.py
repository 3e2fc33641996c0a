"""Small phrases that every report shares."""

import json

from hxdsl.bundle.plan import Plan
from hxdsl.values import Decision, Row

_ROWS_SHOWN = 40


def decision(plan: Plan, rows: Decision) -> str:
    if plan.columns == 0:
        return f"{plan.output} = {'true' if rows else 'false'}"
    if not rows:
        return f"{plan.output} has no value"
    shown = [_row(row) for row in rows[:_ROWS_SHOWN]] + ["…"] * (len(rows) > _ROWS_SHOWN)
    return f"{plan.output} = " + (shown[0] if len(rows) == 1 else f"{{{', '.join(shown)}}}")


def cell(plan: Plan, rows: Decision) -> str:
    """A whole decision without its name or quotes."""
    if plan.columns == 0:
        return "true" if rows else "false"
    return "; ".join(
        ", ".join(value if isinstance(value, str) else json.dumps(value) for value in row)
        for row in rows
    )


def _row(row: Row) -> str:
    values = ", ".join(json.dumps(value, ensure_ascii=False) for value in row)
    return values if len(row) == 1 else f"({values})"
