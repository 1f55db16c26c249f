"""Gives each job to a different crew at the least cost, by search over partial allocations."""

from collections.abc import Iterator

from gumption import search

JOBS = ["roof", "drains", "wiring", "windows", "floors", "paint"]
# What each crew asks for each job.
QUOTES = {
    "north": [90, 75, 75, 80, 60, 45],
    "south": [35, 85, 55, 65, 70, 50],
    "east": [125, 95, 90, 105, 85, 70],
    "west": [45, 110, 95, 115, 55, 65],
    "hill": [70, 60, 85, 75, 90, 40],
    "dale": [80, 70, 50, 95, 65, 75],
}


def moves(busy: frozenset[str]) -> Iterator[tuple[str, frozenset[str], float]]:
    """A state is the crews that have the first jobs."""
    job = len(busy)
    for crew in QUOTES:
        if crew not in busy:
            yield f"{JOBS[job]} to {crew}", busy | {crew}, QUOTES[crew][job]


def estimate(busy: frozenset[str]) -> float:
    """Each job that is left costs at least its lowest free quote."""
    free = [quotes for crew, quotes in QUOTES.items() if crew not in busy]
    return sum(min(quotes[job] for quotes in free) for job in range(len(busy), len(JOBS)))


nobody: frozenset[str] = frozenset()
problem = search.Problem(
    nobody, moves, goals=[frozenset(QUOTES)], estimate=estimate, admissible=True
)

if __name__ == "__main__":
    print(*search.solve(problem, "branch_and_bound").moves, sep="\n")
    print(search.compare(problem))
