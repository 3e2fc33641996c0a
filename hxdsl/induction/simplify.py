"""Shorter rules that cover the same rows, whatever the rows hold."""

import math
from itertools import groupby

from hxdsl.induction.rules import Rule, Test


def simplified(rule: Rule) -> Rule:
    """Move each one-test exception into its parent, and drop the tests that others imply."""
    tests, exceptions = list(rule.tests), []
    for exception in dict.fromkeys(map(simplified, rule.exceptions)):
        if len(exception.tests) == 1 and not exception.exceptions:
            tests.append(~exception.tests[0])
        else:
            exceptions.append(exception)
    first_use = {test.column: position for position, test in reversed(list(enumerate(tests)))}
    tests.sort(key=lambda test: first_use[test.column])
    columns = groupby(tests, lambda test: test.column)
    return Rule(tuple(t for _, same in columns for t in _tightest(list(same))), tuple(exceptions))


def _tightest(tests: list[Test]) -> list[Test]:
    """`tests` read one column. One cell from each class that they tell apart stands for all."""
    if len(tests) == 1:
        return tests
    unnamed = "".join(str(test.value) for test in tests) + "?"
    cells = {*(test.value for test in tests), math.inf, unnamed}
    refused = [{cell for cell in cells if not test.accepts(cell)} for test in tests]
    kept = list(range(len(tests)))
    for index in range(len(tests)):
        if refused[index] <= set().union(*(refused[other] for other in kept if other != index)):
            kept.remove(index)
    return [tests[index] for index in kept]
