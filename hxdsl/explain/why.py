"""Why: the symbolic reason, then the neural reason of each input in it."""

from hxdsl.explain.case import Case, Findings
from hxdsl.explain.neural.descent import Descent, Hierarchy
from hxdsl.explain.question import Question
from hxdsl.explain.symbolic.costs import Costs
from hxdsl.explain.symbolic.enumeration import list_reasons
from hxdsl.explain.symbolic.oracle import Oracle
from hxdsl.explain.symbolic.reasons import ReasonSearch
from hxdsl.explain.symbolic.sat import Effort

COMPARED_REASONS = 32  # by `fewest_pixels`, where the sizes of inputs do not simply add up


def why(case: Case, question: Question, workers: int) -> Findings:
    policy, clock = case.policy, case.clock
    oracle = Oracle(case.goal, case.labels, Effort(clock.stop))
    search = ReasonSearch(oracle, Costs(case.goal))
    if policy.symbolic != "minimal":
        with clock.share(0.5 if case.bundle.networks else 1.0) as oracle.effort.stop:
            search.find_smallest()
        oracle.effort.stop = clock.stop
    search.find_minimal()
    descent = Descent(case, oracle, workers, question.lower_bound)
    found = descent.explain(search.best, search.minimal)
    if policy.symbolic == "fewest_pixels":
        found = _fewest_features(case, oracle, descent, found)
    reasons = None
    if question.reasons is not None:
        search.find_smallest()
        reasons = list_reasons(search, None if question.reasons == "all" else question.reasons)
    proved = policy.neural != "shap"
    return Findings(
        found.inputs,
        sufficient=proved,
        symbolic=True,
        minimal=proved and found.minimal,
        smallest=search.costs(found.variables) <= search.floor,
        fewest_inputs=search.floor // search.costs.unit,
        reasons=reasons,
    )


def _fewest_features(case: Case, oracle: Oracle, descent: Descent, best: Hierarchy) -> Hierarchy:
    """Weigh each input by the features that keep its own labels, and take the lightest reason.

    That is exact if no label can widen and no heads share a picture. Otherwise the next
    lightest are explained too.
    """
    goal, sizes = case.goal, descent.sizes_alone()
    costs = Costs(goal, {index: size * (len(sizes) + 1) + 1 for index, size in sizes.items()})
    search = ReasonSearch(oracle, costs)
    search.find_smallest()
    search.find_minimal()
    widens = case.policy.scope == "system" and any(len(goal.choices[v]) > 2 for v in goal.variables)
    candidates = [search.best] if search.minimal else []
    if widens or costs.of_head:
        candidates = [frozenset(each) for each in list_reasons(search, COMPARED_REASONS).found]
    for variables in candidates:
        found = descent.explain(variables, minimal=True)
        best = found if found.features < best.features else best
    return best
