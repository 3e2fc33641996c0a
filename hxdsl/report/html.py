"""A result, or a batch of them, as one page that works offline."""

import base64
import hashlib
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from hxdsl.errors import writing
from hxdsl.explain.result import Explanation, Prediction
from hxdsl.report import picture
from hxdsl.report.histogram import histogram
from hxdsl.report.readings import Reading, label_words
from hxdsl.report.steps import steps
from hxdsl.report.story import Story, is_wrong, tell
from hxdsl.report.tiles import colours, grid_of, tile

_WITNESS_PIXELS = 4_000_000  # of one input's witnesses together


@dataclass(frozen=True, slots=True)
class Card:
    """One instance, already drawn, so that a worker can send it without the model."""

    decision: str
    body: Markup
    verdict: str = ""  # "right", "wrong", "error", or empty where the answer is not known
    inputs: int | None = None
    features: int | None = None
    seconds: float | None = None
    name: str = ""  # in the list of a batch


def write_page(result: Prediction, path: Path) -> None:
    write_cards(result.plan.name, [make_card(result, witnesses=True)], path, listed=False)


def notebook(result: Prediction) -> str:
    """Notebooks share one page and may strip scripts, so this is static."""
    drawn = _data_url(picture.draw(result))
    return _render("notebook.html", story=tell(result), picture=drawn, steps=steps(result))


def make_card(result: Prediction, witnesses: bool) -> Card:
    story = tell(result)
    panels = _panels(result, story, witnesses)
    body = Markup(_render("card.html", story=story, panels=panels, steps=steps(result)))
    verdict = "" if result.instance.answer is None else "wrong" if is_wrong(result) else "right"
    if not isinstance(result, Explanation):
        return Card(story.decision, body, verdict)
    sets = [reason.features for reason in result.inputs if reason.features is not None]
    features = sum(map(len, sets)) if result.plan.networks else None
    return Card(story.decision, body, verdict, len(story.selected), features, result.seconds)


def failed_card(error: str) -> Card:
    return Card("no decision", Markup("<p class='note'>{}</p>").format(error), "error")


def write_cards(name: str, cards: Sequence[Card], path: Path, listed: bool) -> None:
    script = _asset("report.js")
    plots = [
        histogram("Inputs in the reason", _known(card.inputs for card in cards)),
        histogram("Pixels in the reason", _known(card.features for card in cards)),
        histogram("Milliseconds", [1000 * s for s in _known(card.seconds for card in cards)]),
    ]
    page = _render(
        "page.html",
        name=name,
        cards=sorted(cards, key=lambda card: (card.verdict != "wrong", card.verdict != "error")),
        listed=listed,
        pixels=any(card.features is not None for card in cards),
        plots=[plot for plot in plots if plot],
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.encode(errors="replace"))


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _panels(result: Prediction, story: Story, witnesses: bool) -> list[dict[str, Any]]:
    panels = []
    for group in result.plan.signature.groups:
        figures = [_figure(result, story, each, witnesses) for each in story.pictured(group)]
        if figures:
            panels.append({"columns": picture.columns_of(group), "figures": figures})
    return panels


def _figure(result: Prediction, story: Story, each: Reading, witnesses: bool) -> dict[str, Any]:
    reason, values, space = each.reason, result.instance.values[each.reason.input], each.space
    assert space is not None and isinstance(values, np.ndarray)
    if reason.features:
        image = tile(space, values, reason.features, reason.undecided)
    else:
        image = Image.fromarray(colours(space, values))
    changed = reason.changed if isinstance(reason.changed, np.ndarray) else None
    return {
        "reading": each,
        "dimmed": bool(story.lead) and not reason.selected,
        "image": _data_url(image),
        "changed": changed is not None and _data_url(Image.fromarray(colours(space, changed))),
        "witnesses": _witnesses(result, each) if witnesses and reason.witnesses else None,
    }


def _witnesses(result: Prediction, each: Reading) -> str:
    """JSON for the script: one picture for each feature, and what it would be read as."""
    reason, space = each.reason, each.space
    assert space is not None
    shown = set(sorted(reason.witnesses)[: max(1, _WITNESS_PIXELS // space.features)])
    entries = []
    for feature in reason.features or ():
        if feature not in shown:
            why = "undecided: it has no witness" if feature in reason.undecided else "not included"
            entries.append([feature, why, None])
            continue
        witness = reason.witnesses[feature]
        read = label_words(result.plan.signature, reason.input, witness.labels)
        words = "this would be a near tie" if witness.near_tie else f"this would be read as {read}"
        entries.append([feature, words, _data_url(Image.fromarray(colours(space, witness.point)))])
    rows, columns = grid_of(space)
    return json.dumps({"kind": space.kind, "rows": rows, "columns": columns, "entries": entries})


def _data_url(image: Image.Image) -> str:
    encoded = io.BytesIO()
    image.save(encoded, format="PNG")
    return "data:image/png;base64," + base64.b64encode(encoded.getvalue()).decode()


def _asset(name: str) -> str:
    return (files("hxdsl.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    loader = PackageLoader("hxdsl.report", "assets")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)
