"""Checks a saved explanation again, with no search that the explainer uses."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hxdsl.audit.saved import read_saved
from hxdsl.audit.subject import Subject
from hxdsl.audit.verdicts import Check, Clock, Finding, Refuted, Undecided, Verdict
from hxdsl.audit.why import Why
from hxdsl.audit.why_not import WhyNot
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.plan import FORMAT

_FIRST_TRY_SECONDS = 3.0  # so that one hard check does not hide a false statement after it
_REPLAY = "the bundle, the labels and the decision are as stated"


@dataclass(frozen=True, slots=True)
class Audit:
    findings: tuple[Finding, ...]  # they end at the first that is refuted
    unchecked: tuple[str, ...]  # keys of the file that the verdict does not speak of
    seconds: float

    @property
    def verdict(self) -> Verdict:
        verdicts = {finding.verdict for finding in self.findings}
        if "refuted" in verdicts:
            return "refuted"
        return "undecided" if "undecided" in verdicts else "confirmed"

    def to_dict(self) -> dict[str, Any]:
        checks = list(map(asdict, self.findings))
        return {
            "format": FORMAT,
            "verdict": self.verdict,
            "checks": checks,
            "unchecked": list(self.unchecked),
            "seconds": self.seconds,
        }


def audit(bundle: Bundle, path: Path, timeout: float) -> Audit:
    started, clock = time.monotonic(), Clock()
    saved = read_saved(path)
    try:
        subject = Subject(bundle, saved, clock)
        checks = list((Why if saved.kind == "abductive" else WhyNot)(subject).checks())
    except Refuted as error:
        findings = [Finding(_REPLAY, "refuted", str(error))]
    else:
        findings = [Finding(_REPLAY, "confirmed"), *_run_all(checks, clock, started + timeout)]
    return Audit(tuple(findings), saved.unchecked, time.monotonic() - started)


def _run_all(checks: list[Check], clock: Clock, deadline: float) -> list[Finding]:
    findings: dict[Check, Finding] = {}
    for most in (_FIRST_TRY_SECONDS, float("inf")):
        waiting = [c for c in checks if c not in findings or findings[c].verdict == "undecided"]
        for check in waiting:
            last = check is waiting[-1] and all(f.verdict == "confirmed" for f in findings.values())
            clock.deadline = deadline if last else min(deadline, time.monotonic() + most)
            findings[check] = _run(check)
            if findings[check].verdict == "refuted":
                return list(findings.values())
    return list(findings.values())


def _run(check: Check) -> Finding:
    try:
        check.run()
    except Refuted as error:
        return Finding(check.statement, "refuted", str(error))
    except Undecided as error:
        return Finding(check.statement, "undecided", str(error))
    return Finding(check.statement, "confirmed")
