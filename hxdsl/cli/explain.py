from pathlib import Path
from typing import Annotated

import typer

from hxdsl.bundle import policy
from hxdsl.cli import arguments


def explain(
    target: arguments.Target,
    values: arguments.Values = None,
    example: arguments.Example = None,
    examples: arguments.ExampleCount = None,
    instances: arguments.Instances = None,
    about: Annotated[
        str | None, typer.Option(metavar="FACT", help="Explain one fact: 'action(\"stop\")'.")
    ] = None,
    why_not: Annotated[
        bool, typer.Option("--why-not", help="Find the fewest inputs that must change.")
    ] = False,
    to: Annotated[
        str | None, typer.Option(metavar="JSON", help="Why not this decision: '[[true]]'.")
    ] = None,
    reasons: Annotated[
        str | None, typer.Option(metavar="N|all", help="List minimal reasons, smallest first.")
    ] = None,
    tree: Annotated[bool, typer.Option("--tree", help="Show the whole derivation.")] = False,
    symbolic: Annotated[
        policy.Symbolic | None,
        typer.Option(help="Which reason among the inputs."),
    ] = None,
    neural: Annotated[policy.Neural | None, typer.Option(help="How to explain each input.")] = None,
    claim: Annotated[policy.Claim | None, typer.Option(help="What must stay true.")] = None,
    or_none: Annotated[
        bool | None, typer.Option("--or-none/--not-none", help="Whether no answer keeps a bound.")
    ] = None,
    scope: Annotated[
        policy.Scope | None,
        typer.Option(help="Keep the decision, or each selected input's own label."),
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(metavar="E", help="How far a free value may move.")
    ] = None,
    order: Annotated[policy.Order | None, typer.Option(help="Which pixels to free first.")] = None,
    engine: Annotated[policy.Engine | None, typer.Option(help="The verifier.")] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Settle for a larger reason after this.")
    ] = None,
    json: arguments.Json = False,
    png: arguments.Png = None,
    html: arguments.Html = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write all that `hxc verify` needs.")
    ] = None,
    vnnlib: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the claim for other verifiers.")
    ] = None,
    results: arguments.Results = None,
    workers: arguments.Workers = None,
    scheduler: arguments.Scheduler = None,
) -> None:
    """Prove which inputs, and which of their pixels, force the decision."""
    from hxdsl.cli.session import Selection, Session

    options = {
        "about": about,
        "why_not": why_not,
        "to": to,
        "reasons": int(reasons) if reasons and reasons.isdecimal() else reasons,
        "derivation": tree or bool(html) or not (json or results),
        "tree": tree,
        "symbolic": symbolic,
        "neural": neural,
        "claim": claim,
        "or_none": or_none,
        "scope": scope,
        "epsilon": epsilon,
        "order": order,
        "engine": engine,
        "timeout": timeout,
        "workers": workers,
    }
    selection = Selection(values or [], example, examples, instances)
    session = Session(target, selection, json, html, results, workers, scheduler)
    session.run(options, png=png, save=save, vnnlib=vnnlib)
