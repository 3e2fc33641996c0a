"""A result as one row of a spreadsheet."""

from hxdsl.explain.result import Explanation, Prediction
from hxdsl.report import words
from hxdsl.report.story import tell

COLUMNS = ("decision", "reason", "features", "guarantee", "notes", "seconds")


def summary(result: Prediction) -> tuple[str, ...]:
    story, decision = tell(result), words.cell(result.plan, result.decision)
    notes = "; ".join(story.notes)
    if not isinstance(result, Explanation):
        return (decision, "", "", "", notes, "")
    reason = "; ".join(f"{each.name} {each.role}" for each in story.selected)
    features = sum(len(each.features or ()) for each in result.inputs)
    return (decision, reason, str(features), story.guarantee, notes, f"{result.seconds:.4f}")
