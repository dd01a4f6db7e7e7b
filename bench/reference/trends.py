"""The right answers to the workloads with trends. It is never timed.

Every event of a file is taken to lie in one window.
"""

import bisect
import csv
import sys
from collections import defaultdict
from collections.abc import Callable

# For each event, the later events that may come next in a trend, in order.
Graph = list[list[int]]


def read_columns(path: str, *names: str) -> list[tuple[str, ...]]:
    with open(path, newline="") as file:
        return [tuple(row[name] for name in names) for row in csv.DictReader(file)]


def read_prices(path: str) -> list[float]:
    return [float(price) for price, in read_columns(path, "price")]


def kiting_graph(path: str) -> Graph:
    graph: Graph = []
    paid_into: defaultdict[str, list[int]] = defaultdict(list)
    for check, (source, destination) in enumerate(read_columns(path, "src", "dest")):
        for earlier in paid_into.get(source, ()):
            graph[earlier].append(check)
        graph.append([])
        paid_into[destination].append(check)
    return graph


def rising_graph(path: str) -> Graph:
    prices = read_prices(path)
    return [[later for later in range(event + 1, len(prices)) if prices[later] > price]
            for event, price in enumerate(prices)]


def without_shortcuts(graph: Graph) -> Graph:
    """The transitive reduction: a trend is complete if no step of it could take a detour."""
    def direct(successors: list[int]) -> list[int]:
        by_detour: set[int] = set()
        pending = list(successors)
        while pending:
            found = set(graph[pending.pop()]) - by_detour
            by_detour |= found
            pending.extend(found)
        return [event for event in successors if event not in by_detour]

    return [direct(successors) for successors in graph]


def count_paths(graph: Graph) -> int:
    """Paths from an event with nothing before it to one with nothing after it."""
    arriving = [0] * len(graph)
    total = 0
    for event, successors in enumerate(graph):
        paths = arriving[event] or 1
        for later in successors:
            arriving[later] += paths
        if not successors:
            total += paths
    return total


def count_rising(prices: list[float]) -> int:
    """Rising subsequences, by a Fenwick tree over ranks: the graph would have billions of edges."""
    ranks = {price: rank for rank, price in enumerate(sorted(set(prices)), start=1)}
    tree = [0] * (len(ranks) + 1)
    total = 0
    for price in prices:
        ending_here = 1
        node = ranks[price] - 1
        while node > 0:
            ending_here += tree[node]
            node -= node & -node
        node = ranks[price]
        while node < len(tree):
            tree[node] += ending_here
            node += node & -node
        total += ending_here
    return total


def longest_rise(prices: list[float]) -> int:
    lowest_ends: list[float] = []  # of the rising subsequences of each length
    for price in prices:
        length = bisect.bisect_left(lowest_ends, price)
        lowest_ends[length:length + 1] = [price]
    return len(lowest_ends)


QUESTIONS: dict[str, Callable[[str], int]] = {
    "kiting-paths": lambda path: count_paths(kiting_graph(path)),
    "kiting-complete": lambda path: count_paths(without_shortcuts(kiting_graph(path))),
    "rising-paths": lambda path: count_paths(rising_graph(path)),
    "rising-longest": lambda path: longest_rise(read_prices(path)),
    "rising-all": lambda path: count_rising(read_prices(path)),
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in QUESTIONS:
        sys.exit(f"usage: trends.py FILE {'|'.join(QUESTIONS)}")
    print(QUESTIONS[sys.argv[2]](sys.argv[1]))
