import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hxdsl.errors import HxError, writing

FULL, QUICK = (50, 3, 40_000), (5, 1, 4_000)


def bench(
    specs: Annotated[list[Path], Argument(metavar="SPEC...")],
    quick: Annotated[
        bool, Option("--quick", help="Few instances and a barely trained CNN.")
    ] = False,
    instances: Annotated[int | None, Option(min=1, help="For each method (50).")] = None,
    slow_instances: Annotated[int | None, Option(min=0, help="For Scallop-SHAP (3).")] = None,
    cnn_samples: Annotated[
        int | None, Option(min=100, help="Tasks shown to the CNN (40,000).")
    ] = None,
    example: Annotated[int, Option(min=0, help="The instance that is drawn.")] = 0,
    out: Annotated[Path, Option(metavar="DIR", help="Models, results and pictures.")] = Path(
        "build/bench"
    ),
    csv: Annotated[bool, Option("--csv", help="Print CSV, not Markdown.")] = False,
) -> None:
    """Compare five methods of explanation. Goes on where an earlier run stopped."""
    from threadpoolctl import threadpool_limits

    from hxdsl.bench.comparison import Effort, compare
    from hxdsl.bench.picture import side_by_side
    from hxdsl.bench.tables import tables

    given = zip((instances, slow_instances, cnn_samples), QUICK if quick else FULL, strict=True)
    effort = Effort(*(default if own is None else own for own, default in given))
    if example >= effort.instances:
        raise HxError(f"--example must be below the number of instances, {effort.instances}")
    if len({spec.stem for spec in specs}) < len(specs):
        raise HxError("two specs have the same name; bench them apart, each with its own --out")
    results = []
    for spec in specs:
        with threadpool_limits(1):
            results.append(compare(spec, out, effort, lambda line: print(line, file=sys.stderr)))
        with writing(picture := out / f"{spec.stem}.png"):
            side_by_side(results[-1], example).save(picture)
        print(f"{spec.stem}: wrote {picture}", file=sys.stderr)
    print("\n".join(each.csv() if csv else each.markdown() for each in tables(results)), end="")
