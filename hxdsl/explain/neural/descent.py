"""From a symbolic reason to the allowed labels and the features of each selected input."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import ceil

from hxdsl.explain.case import Allowed, Case, Outcome
from hxdsl.explain.result import InputReason
from hxdsl.explain.symbolic.goal import Variables
from hxdsl.explain.symbolic.oracle import Oracle
from hxdsl.explain.symbolic.permitted import Box, Permits


@dataclass(frozen=True, slots=True)
class Hierarchy:
    variables: Variables
    inputs: dict[int, InputReason]  # the selected ones
    minimal: bool

    @property
    def features(self) -> int:
        return sum(len(reason.features or ()) for reason in self.inputs.values())


class Descent:
    """Takes the selected inputs in turn: permit labels, find features, narrow the labels.

    Plain inputs come last. They stay at their values whatever they are allowed, so room given
    to them earlier would only cost the networks features.
    """

    def __init__(self, case: Case, oracle: Oracle, workers: int, lower_bound: bool) -> None:
        self._case, self._oracle = case, oracle
        self._workers, self._lower_bound = workers, lower_bound
        self._proved: dict[tuple[int, Allowed], Outcome] = {}
        self._waiting = 0  # networks' inputs that have yet to get their share of the time

    def explain(self, variables: Variables, minimal: bool) -> Hierarchy:
        case = self._case
        inputs = sorted({case.goal.inputs[variable] for variable in variables})
        read = [index for index in inputs if case.input(index).network]
        plain = [index for index in inputs if not case.input(index).network]
        permits = Permits(self._oracle, variables, minimal)
        box: Box = {variable: (case.labels[variable],) for variable in sorted(variables)}
        self._waiting = len(read)
        ahead = self._independent(read, box, permits) if case.policy.neural == "formal" else {}
        self._prove_together(ahead)
        reasons = {}
        for index in read:
            allowed = ahead.get(index) or self._allowed(index, self._permit([index], box, permits))
            reasons[index], proved = self._reason(index, allowed, box, permits)
            minimal &= proved
            permitted = self._entries(index, allowed, box)
            box |= self._entries(index, reasons[index].allowed, box)
            if any(set(box[variable]) - set(labels) for variable, labels in permitted.items()):
                ahead = {}  # a head gained a label that the later inputs were not permitted beside
        box = self._permit(plain, box, permits)
        reasons |= {index: case.selected(index, self._allowed(index, box)) for index in plain}
        return Hierarchy(variables, reasons, minimal and permits.decided)

    def sizes_alone(self) -> dict[int, int]:
        """The features that keep each input's own labels, for every input that can matter."""
        case = self._case
        box: Box = {variable: (case.labels[variable],) for variable in case.goal.variables}
        inputs = dict.fromkeys((case.goal.inputs[variable] for variable in box), 0)
        jobs = {index: self._allowed(index, box) for index in inputs if case.input(index).network}
        self._waiting = len(jobs)
        self._prove_together(jobs)
        return inputs | {job[0]: len(self._prove(job)[0].features or ()) for job in jobs.items()}

    def _independent(self, read: list[int], box: Box, permits: Permits) -> dict[int, Allowed]:
        """The inputs whose permitted labels do not depend on how the earlier ones narrow."""
        if self._case.policy.scope == "system":
            heads = (v for index in read for v in self._case.input(index).variables if v in box)
            hoped = box | {variable: permits.hopes(variable) for variable in heads}
            if hoped == box or permits.safe(hoped):
                return {index: self._allowed(index, hoped) for index in read}
        alone = {index: self._allowed(index, self._permit([index], box, permits)) for index in read}
        widest = dict(box)
        for index, allowed in alone.items():
            widest |= self._entries(index, allowed, box)
        if widest == box or len(read) == 1 or permits.safe(widest):
            return alone
        return {
            i: each for i, each in alone.items() if i == read[0] or each == self._allowed(i, box)
        }

    def _permit(self, indices: list[int], box: Box, permits: Permits) -> Box:
        policy, sources = self._case.policy, map(self._case.input, indices)
        if policy.scope == "input":
            return box
        widening = [each for each in sources if not (each.network and policy.neural == "shap")]
        return permits.widened(box, [v for each in widening for v in each.variables if v in box])

    def _reason(self, index: int, allowed: Allowed, box: Box, permits: Permits) -> Outcome:
        case = self._case
        if case.policy.neural == "none":
            return case.selected(index, allowed), True
        if case.policy.neural == "shap":
            from hxdsl.explain.neural.attributions import attributed

            return attributed(case, index, allowed), False
        reason, proved = self._prove((index, allowed))
        wide = [
            v for v in case.input(index).variables if v in box and len(case.goal.choices[v]) > 2
        ]
        if len(wide) < 2 or case.policy.scope == "input" or reason.near_tie:
            return reason, proved
        from hxdsl.explain.neural.reasons import free_across_heads

        reason, settled = free_across_heads(
            case, reason, lambda wider: permits.safe(box | self._entries(index, wider, box))
        )
        return reason, proved and settled

    def _prove_together(self, jobs: dict[int, Allowed]) -> None:
        if self._workers > 1 and len(jobs) > 1:
            with ThreadPoolExecutor(min(self._workers, len(jobs))) as threads:
                list(threads.map(lambda job: self._prove(job, self._workers), jobs.items()))

    def _prove(self, job: tuple[int, Allowed], threads: int = 1) -> Outcome:
        from hxdsl.explain.neural.reasons import prove  # which loads Numba

        if job not in self._proved:
            turns = max(1, ceil(self._waiting / threads))
            self._waiting -= 1
            with self._case.clock.share(2 / (turns + 1)) as stop:
                self._proved[job] = prove(self._case, *job, stop, self._lower_bound)
        return self._proved[job]

    def _allowed(self, index: int, box: Box) -> Allowed:
        return tuple(box.get(variable) for variable in self._case.input(index).variables)

    def _entries(self, index: int, allowed: Allowed, box: Box) -> Box:
        """The labels of an input's selected heads, by variable."""
        pairs = zip(self._case.input(index).variables, allowed, strict=True)
        return {variable: labels for variable, labels in pairs if variable in box and labels}
