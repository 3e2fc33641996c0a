"""A compiled model at work: predictions and explanations."""

import threading
from collections.abc import Iterator
from functools import lru_cache, partial
from importlib import import_module
from math import inf

import numpy as np

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.policy import Policy
from hxdsl.circuit.evaluation import decide, warm_up
from hxdsl.errors import HxError
from hxdsl.explain import probabilities as exact
from hxdsl.explain.case import Case
from hxdsl.explain.claims import make_claim, make_goal, make_topic, split_assumptions
from hxdsl.explain.clock import Clock
from hxdsl.explain.labeling import absent_inputs, read_instance
from hxdsl.explain.question import Question
from hxdsl.explain.result import (
    Explanation,
    Guarantee,
    InputReason,
    Prediction,
    Probabilities,
)
from hxdsl.explain.symbolic.goal import Labels
from hxdsl.explain.trees import derivations
from hxdsl.explain.why import why
from hxdsl.explain.why_not import why_not
from hxdsl.limits import cores
from hxdsl.network.layers import Network
from hxdsl.values import Decision
from hxdsl.verifier.query import Engine

WHY = Question()
EVALUATIONS = 30  # of the circuit, that one explanation is taken to need


class Explainer:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._goal = lru_cache(16)(partial(make_goal, bundle))
        self._forest = lru_cache(1)(partial(exact.output_forest, bundle))
        self._forest_in_use = threading.Lock()

    def predict(self, instance: Instance, probabilities: int = 0) -> Prediction:
        """With `probabilities`, also that many of the likeliest decisions."""
        labels = read_instance(self.bundle, instance)
        return Prediction(
            self.bundle.plan,
            instance,
            self._decide(labels),
            tuple(self._readings(instance, labels)),
            probabilities=self._weigh(instance, labels, probabilities) if probabilities else None,
        )

    def prepare(self, policy: Policy, question: Question = WHY) -> None:
        """Refuse what cannot be done for any instance, and load what no clock should pay for."""
        make_topic(self.bundle, policy, question)
        self._load(policy)

    def explain(
        self,
        instance: Instance,
        policy: Policy | None = None,
        question: Question = WHY,
        workers: int | None = None,
    ) -> Explanation:
        """At the policy's timeout, or on Ctrl-C, give the best that is proved by then."""
        policy = policy or self.bundle.plan.policy
        case = self.case(instance, policy, question, self._load(policy))
        with case.clock.catching_interrupt():
            contrastive = question.contrastive
            found = why_not(case) if contrastive else why(case, question, workers or cores())
        readings = self._readings(instance, case.labels)
        return Explanation(
            self.bundle.plan,
            instance,
            self._decide(case.labels),
            tuple(found.inputs.get(reading.input, reading) for reading in readings),
            kind="contrastive" if contrastive else "abductive",
            guarantee=Guarantee(
                sufficient=found.sufficient,
                minimal=found.minimal,
                smallest=found.smallest,
                assumed=case.assumed,
                dropped=case.dropped,
                fewest_inputs=found.fewest_inputs,
                symbolic=found.symbolic,
            ),
            seconds=case.clock.seconds,
            claim=case.claim,
            policy=policy,
            question=question,
            digest=self.bundle.digest,
            reasons=found.reasons,
            change=found.change,
            stopped=case.clock.stopped,
            derivations=derivations(case, found.inputs.values()) if question.derivation else (),
        )

    def case(
        self,
        instance: Instance,
        policy: Policy,
        question: Question = WHY,
        engine: Engine | None = None,
    ) -> Case:
        """An instance's labels and claim, with its clock started."""
        bundle, topic = self.bundle, make_topic(self.bundle, policy, question)
        clock = Clock(policy.timeout)
        labels = read_instance(bundle, instance)
        claim = make_claim(bundle.program, policy, topic, labels)
        assumed, dropped = split_assumptions(bundle, labels)
        absent = absent_inputs(bundle.plan.signature, instance)
        goal = self._goal(claim, topic.wanted, assumed, absent)
        return Case(
            bundle,
            instance,
            labels,
            claim,
            topic.wanted,
            assumed,
            dropped,
            goal,
            policy,
            engine,
            clock,
        )

    def _load(self, policy: Policy) -> Engine | None:
        bundle = self.bundle
        proving = policy.neural == "formal" and bool(bundle.networks)  # which loads Numba anyway
        warm_up(bundle.program.circuit, inf if proving else EVALUATIONS)
        if policy.neural != "formal":
            if policy.symbolic == "fewest_pixels":
                raise HxError("`symbolic = fewest_pixels` needs `neural = formal`")
            if policy.neural == "shap" and bundle.networks:
                import_module("hxdsl.explain.neural.attributions")
            return None
        for name, network in bundle.networks.items():
            if not isinstance(network, Network):
                raise HxError(
                    f"network `{name}` has the operator {bundle.plan.networks[name].unbounded}, "
                    "which cannot be bounded, so it has no formal explanation; "
                    "use `--neural shap` or `--neural none`"
                )
        if policy.engine == "marabou":
            from hxdsl.verifier.marabou import MarabouProver, require_marabou

            require_marabou()
            return MarabouProver
        if proving:
            from hxdsl.verifier.warm_up import warm_up as warm_up_verifier

            warm_up_verifier()
        return None

    def _decide(self, labels: Labels) -> Decision:
        batch = np.array([labels], dtype=np.int64)
        return decide(self.bundle.program, self.bundle.plan.output, batch)[0]

    def _readings(self, instance: Instance, labels: Labels) -> Iterator[InputReason]:
        signature = self.bundle.plan.signature
        absent = absent_inputs(signature, instance)
        for index, source in enumerate(signature.inputs):
            if index not in absent:
                yield InputReason(index, tuple(labels[variable] for variable in source.variables))

    def _weigh(self, instance: Instance, labels: Labels, count: int) -> Probabilities:
        bundle, signature = self.bundle, self.bundle.plan.signature
        if count < 0:
            raise HxError(f"`probabilities` must be a positive number, not {count}")
        assumed, _ = split_assumptions(bundle, labels)
        certain = tuple(
            bundle.program.circuit.leaf(variable, labels[variable])
            for source, value in zip(signature.inputs, instance.values, strict=True)
            if source.network is None or value is None
            for variable in source.variables
        )
        rows = tuple(bundle.program.relations[bundle.plan.output].facts.items())
        chances = exact.label_chances(bundle, instance, labels)
        with self._forest_in_use:
            decisions, total = exact.likeliest(self._forest(assumed, certain), rows, chances, count)
        return Probabilities(tuple(decisions), assumed, total)
