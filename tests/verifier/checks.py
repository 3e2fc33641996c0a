"""What must hold of the verifier's answers on a seeded case, by the independent oracles."""

import numpy as np

from hxdsl.verifier.concession import Concession
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Stop, Verdict
from hxdsl.verifier.reasons import escape, keeping, sufficient_features
from tests.verifier.cases import awkward, dense_network, random_case, vector_region, with_margin
from tests.verifier.oracle import exact_least_lead, least_lead


def lead_at(region, allowed, point):
    logits = region.network.logits(point)
    return min(
        max(logits[head[a]] for a in own) - logits[head[rival]]
        for head, own in zip(region.head_logits(), allowed, strict=True)
        for rival in range(len(head))
        if own is not None and rival not in own
    )


def free_but(region, fixed):
    return ~np.isin(np.arange(region.features), list(fixed))


def check_witnesses(region, reason):
    for feature, witness in reason.witnesses.items():
        low, high = region.box(free_but(region, set(reason.features) - {feature}))
        assert (low <= witness.point).all() and (witness.point <= high).all()
        assert lead_at(region, reason.allowed, witness.point) <= region.margin
        assert witness.labels == region.labels(witness.point)
        stays = all(a in own for a, own in zip(witness.labels, reason.allowed, strict=True))
        assert witness.near_tie == stays


def check_reason(seed):
    """Sufficient by the MILP, and minimal by a witness for each feature."""
    region, allowed = random_case(seed)
    reason = sufficient_features(region, allowed, order=("auto", "paper", "raster")[seed % 3])
    if reason.near_tie:
        assert lead_at(region, allowed, region.point) <= region.margin
        assert len(reason.features) == region.features
        return reason
    assert least_lead(region, reason.allowed, free_but(region, reason.features)) > region.margin
    assert set(reason.witnesses) == set(reason.features) - set(reason.undecided)
    check_witnesses(region, reason)
    return reason


def check_concession(seed):
    """What is left of a whole region is sufficient by the MILP. Returns its share."""
    region, allowed = random_case(seed)
    labels = [
        range(n) if a is None else sorted(a) for a, n in zip(allowed, region.heads, strict=True)
    ]
    query, nothing = keeping(region, labels), np.zeros(region.features, bool)
    if not query.threats:
        return 1.0
    order, work = [None, np.arange(region.features)][seed % 2], 10.0 ** (4 + seed % 5)
    with np.errstate(all="ignore"):
        free = Concession(BuiltinProver(query, Stop()), nothing, order, work).within(~nothing)
    assert not free.any() or least_lead(region, allowed, free) > region.margin
    return free.mean()


def check_at_the_edge(seed):
    """With the margin at the least gap there is no proof. Returns the answer a little below it."""
    region, allowed = random_case(seed)
    lead = least_lead(region, allowed, free_but(region, ()))
    if lead == np.inf:
        return Verdict.PROVED
    assert escape(with_margin(region, lead), allowed, ()) is not Verdict.PROVED
    return escape(with_margin(region, lead - 1e-5), allowed, ())


def check_exactly(seed):
    """No proof of a gap above the exact least gap, with weights from 1e-150 to 1e150."""
    rng = np.random.default_rng(seed)
    network = dense_network(rng, [1, *rng.integers(2, 6, rng.integers(1, 4)), 3])
    network = awkward(rng, network, rng.choice([0, 8, 30, 75]))
    if rng.random() < 0.3:  # large terms that cancel
        network.layers[-1].weight[:] += 10.0 ** rng.uniform(0, 18)
    reach = 10.0 ** rng.choice([0, 0, -12, 12])
    region = vector_region(network.layers, [rng.normal() * reach], reach, (-np.inf, np.inf))
    label = int(rng.integers(3))
    lead = exact_least_lead(network, region.low[0], region.high[0], label)
    margin = float(lead) if float(lead) >= lead else np.nextafter(float(lead), np.inf)
    assert escape(with_margin(region, margin), [{label}], ()) is not Verdict.PROVED
    return escape(with_margin(region, margin - 1e-5 * (1 + abs(margin))), [{label}], ())
