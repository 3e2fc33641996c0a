"""Strongly connected components, of relations and of ground facts alike."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from sys import maxsize
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(
    roots: Iterable[Vertex], needs: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[list[Vertex]]:
    """Each component that the roots reach, after all that it needs (Tarjan, without recursion)."""
    low: dict[Vertex, int] = {}
    stack: list[Vertex] = []
    path: list[tuple[Vertex, int, Iterator[Vertex]]] = []

    def enter(vertex: Vertex) -> None:
        low[vertex] = len(stack)
        path.append((vertex, len(stack), iter(needs(vertex))))
        stack.append(vertex)

    for root in roots:
        if root not in low:
            enter(root)
        while path:
            vertex, position, unvisited = path[-1]
            for other in unvisited:
                if other not in low:
                    enter(other)
                    break
                low[vertex] = min(low[vertex], low[other])
            else:
                path.pop()
                if low[vertex] < position:
                    parent = path[-1][0]
                    low[parent] = min(low[parent], low[vertex])
                else:
                    component = stack[position:]
                    del stack[position:]
                    low.update(dict.fromkeys(component, maxsize))
                    yield component
