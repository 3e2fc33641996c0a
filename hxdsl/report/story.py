"""Everything that a report says, before it is laid out for a terminal, a picture or a page."""

from dataclasses import dataclass

from hxdsl.bundle.signature import Group
from hxdsl.explain.result import Explanation, Prediction, Reasons
from hxdsl.phrases import counted, listed
from hxdsl.report import words
from hxdsl.report.guarantee import claimed, goal, guarantee
from hxdsl.report.readings import Reading, reading, unknown_symbol
from hxdsl.values import same_answer


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    items: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Story:
    decision: str
    readings: tuple[Reading, ...]
    lead: str = ""  # introduces the selected inputs; empty for a prediction
    mark: str = ""  # what a marked feature means
    guarantee: str = ""
    sections: tuple[Section, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def selected(self) -> list[Reading]:
        return [each for each in self.readings if each.reason.selected]

    @property
    def unselected(self) -> list[Reading]:
        return [each for each in self.readings if not each.reason.selected]

    def pictured(self, group: Group) -> list[Reading]:
        """Those of one `input` statement that a network reads."""
        members = set(group.inputs)
        return [each for each in self.readings if each.space and each.reason.input in members]


def tell(result: Prediction) -> Story:
    decision = words.decision(result.plan, result.decision)
    readings = tuple(reading(result, reason) for reason in result.inputs)
    sections, notes = _sections(result), _notes(result)
    if not isinstance(result, Explanation):
        return Story(decision, readings, sections=sections, notes=notes)
    shap = "high SHAP value, not proved" if result.policy.neural == "shap" else None
    mark = "changed" if result.change else shap or "fixed"
    lead = _lead(result)
    return Story(decision, readings, lead, mark, guarantee(result, readings), sections, notes)


def is_wrong(result: Prediction) -> bool:
    answer = result.instance.answer
    return answer is not None and not same_answer(result.decision, answer, result.plan.tolerance)


def _lead(result: Explanation) -> str:
    size = sum(reason.selected for reason in result.inputs)
    share = f"{size:,} of the {len(result.inputs):,} inputs"
    if size == len(result.inputs):
        share = {1: "the input", 2: "both inputs"}.get(size, f"all {size:,} inputs")
    if result.change:  # other changes may do as well, so none of these is a must
        return f"One way to {goal(result)} changes {share}:" if size else "No change is given."
    # The heading is the decision, which a weaker claim does not force.
    whole = result.claim.kind == "exactly"
    if not size:
        return "No input is needed" + f" to show that {claimed(result)}" * (not whole) + "."
    return f"Forced by {share}:" if whole else f"That {claimed(result)} is forced by {share}:"


def _sections(result: Prediction) -> tuple[Section, ...]:
    sections = []
    if likely := result.probabilities:
        given = f", assuming {listed(likely.assumed)}" if likely.assumed else ""
        items = (f"{p:.6f}  {words.decision(result.plan, rows)}" for rows, p in likely.decisions)
        sections.append(Section(f"Likeliest decisions{given}", tuple(items)))
    if isinstance(result, Explanation) and result.reasons:
        sections.append(_reasons(result, result.reasons))
    return tuple(sections)


def _reasons(result: Explanation, reasons: Reasons) -> Section:
    def names(variables: tuple[int, ...]) -> str:
        return ", ".join(result.plan.signature.variables[v].name for v in variables) or "no input"

    items = [f"{rank}. {names(found)}" for rank, found in enumerate(reasons.found, 1)]
    items.append("There are no more." if reasons.complete else "There may be more.")
    for share, variables in (("every", reasons.in_every), ("no", reasons.in_none)):
        items.append(f"In {share} reason: {'undecided' if variables is None else names(variables)}")
    order = ", smallest first" if reasons.in_order and len(reasons.found) > 1 else ""
    return Section(counted(len(reasons.found), "minimal reason") + order, tuple(items))


def _notes(result: Prediction) -> tuple[str, ...]:
    notes = [*result.plan.warnings]
    notes += filter(None, (unknown_symbol(result, reason) for reason in result.inputs))
    if is_wrong(result):
        right = words.decision(result.plan, result.instance.answer or ())
        notes.append(f"The model is wrong here: the right answer is {right}.")
    if isinstance(result, Explanation):
        if dropped := result.guarantee.dropped:
            notes.append(f"The labels break {listed(dropped)}, so that is not assumed here.")
        if result.stopped:
            cause = "time ran out" if result.stopped == "timeout" else "it was interrupted"
            notes.append(f"This is the best that was found before {cause}.")
    return (*notes, *result.instance.notes)  # resizing matters least
