"""However early a search is stopped, all that its guarantee says is true."""

from itertools import count

import pytest

from hxdsl.verifier.query import Stop
from tests.audit.saving import audited, random_explanation


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("question", [{}, {"why_not": True}])
def test_a_stop_at_any_look_at_the_clock_leaves_a_true_guarantee(
    seed, question, monkeypatch, tmp_path
):
    for last in count():
        looks = count()
        monkeypatch.setattr(Stop, "due", lambda _, looks=looks, last=last: next(looks) >= last**2)
        bundle, result = random_explanation(seed, question)
        checked = audited(bundle, result.to_saved(), tmp_path)
        assert checked.verdict == "confirmed", (last, checked.findings[-1])
        if not result.stopped:
            break
