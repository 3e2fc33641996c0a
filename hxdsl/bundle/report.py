"""What a build tells its user."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hxdsl.bundle.plan import FORMAT, Plan


@dataclass(frozen=True, slots=True)
class BuildReport:
    folder: Path
    plan: Plan
    notes: tuple[str, ...]
    train_seconds: float
    total_seconds: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "bundle": str(self.folder),
            "accuracy": self.plan.accuracy,
            "label_accuracy": dict(self._label_accuracies()),
            "warnings": list(self.plan.warnings),
            "notes": list(self.notes),
            "seconds": {"train": self.train_seconds, "total": self.total_seconds},
        }

    def __str__(self) -> str:
        inside = self.folder.is_relative_to(Path.cwd())
        place = os.path.relpath(self.folder) if inside else self.folder
        lines = [f"Built {place} in {self.total_seconds:.1f} s."]
        if self.plan.accuracy is not None:
            lines.append(f"  {self.plan.output}: {self.plan.accuracy:.2%} right on held-out tasks")
        lines += [
            f"  {name}: {share:.2%} of labels right" for name, share in self._label_accuracies()
        ]
        lines += [f"  {note}" for note in self.notes]
        lines += [
            f"  {name} uses {network.unbounded}, so it predicts but has no formal explanations"
            for name, network in self.plan.networks.items()
            if network.unbounded
        ]
        return "\n".join([*lines, *(f"warning: {warning}" for warning in self.plan.warnings)])

    def _label_accuracies(self) -> Iterator[tuple[str, float]]:
        for name, network in self.plan.networks.items():
            heads = self.plan.signature.readers[name].heads
            for head, share in zip(heads, network.accuracy, strict=False):
                if share is not None:
                    yield f"{name}.{head.name}" if head.name else name, share
