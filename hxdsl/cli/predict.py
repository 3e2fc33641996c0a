from typing import Annotated

import typer

from hxdsl.cli import arguments


def predict(
    target: arguments.Target,
    values: arguments.Values = None,
    example: arguments.Example = None,
    examples: arguments.ExampleCount = None,
    instances: arguments.Instances = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add the likeliest decisions.")
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many of them; five by default."),
    ] = None,
    json: arguments.Json = False,
    png: arguments.Png = None,
    html: arguments.Html = None,
    results: arguments.Results = None,
    workers: arguments.Workers = None,
    scheduler: arguments.Scheduler = None,
) -> None:
    """Give the decision, and what each input is read as."""
    from hxdsl.cli.session import Selection, Session
    from hxdsl.options import likeliest

    selection = Selection(values or [], example, examples, instances)
    session = Session(target, selection, json, html, results, workers, scheduler)
    session.run(None, probabilities=likeliest(top or probabilities), png=png)
