"""Results that outlive an interruption: one small file each, written whole or not at all."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from hxdsl.errors import writing

Entry: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Journal:
    folder: Path

    def recall(self, name: str) -> Entry | None:
        try:
            entry: Entry = json.loads((self.folder / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return None
        return entry

    def keep(self, name: str, entry: Entry) -> Entry:
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            draft = self.folder / f"{name}.part"
            draft.write_text(json.dumps(entry), encoding="utf-8")
            draft.replace(self.folder / f"{name}.json")
        return entry

    def once(self, name: str, work: Callable[[], Entry]) -> Entry:
        return self.recall(name) or self.keep(name, work())
