"""Larger tasks for three of the competition's domains, on which nothing was tuned."""

import random
import shutil
from pathlib import Path

Task = tuple[list[str], list[str], list[str]]
"""Objects, initial atoms and goals."""


def piles(rng: random.Random, items: list[str], bases: list[str]) -> dict[str, list[str]]:
    stacked: dict[str, list[str]] = {base: [base] for base in bases}
    for item in rng.sample(items, len(items)):
        stacked[rng.choice(bases)].append(item)
    return stacked


def stacking(stacked: dict[str, list[str]], first: int) -> list[str]:
    return [
        f"on {own[at + 1]} {own[at]}"
        for own in stacked.values()
        for at in range(first, len(own) - 1)
    ]


def blocks(rng: random.Random, size: int) -> Task:
    names, places = [f"b{n}" for n in range(size)], [str(n) for n in range(round(size**0.5))]
    start = piles(rng, names, places)
    ends = [(own[1], own[-1]) for own in start.values() if len(own) > 1]
    facts = [fact for low, top in ends for fact in (f"ontable {low}", f"clear {top}")]
    return names, ["handempty", *facts, *stacking(start, 1)], stacking(piles(rng, names, places), 1)


def logistics(rng: random.Random, size: int) -> Task:
    cities, parcels = range(size // 3), [f"p{n}" for n in range(size)]
    places = [f"l{city}-{n}" for city in cities for n in range(3)]
    planes = [f"a{n}" for n in range(1 + size // 12)]
    facts = [f"location {own}" for own in places] + [f"package {own}" for own in parcels]
    facts += [f"in-city {own} c{at // 3}" for at, own in enumerate(places)]
    for n in cities:
        facts += [f"city c{n}", f"truck t{n}", f"at t{n} l{n}-1", f"airport l{n}-0"]
    for own in planes:
        facts += [f"airplane {own}", f"at {own} l{rng.choice(cities)}-0"]
    start, goal = ([f"at {own} {rng.choice(places)}" for own in parcels] for _ in range(2))
    others = [f"{kind}{n}" for kind in "ct" for n in cities]
    return places + parcels + planes + others, facts + start, goal


def depot(rng: random.Random, size: int) -> Task:
    places, crates = [f"l{n}" for n in range(2 + size // 3)], [f"c{n}" for n in range(size)]
    pallets = [f"p{n}" for n in range(2 * len(places))]
    start, facts = piles(rng, crates, pallets), ["truck t0", "truck t1", "at t0 l0", "at t1 l1"]
    for own in places:
        facts += [f"place {own}", f"hoist h{own}", f"at h{own} {own}", f"available h{own}"]
    for at, pile in enumerate(start.values()):
        facts += [f"pallet {pile[0]}", f"clear {pile[-1]}", *(f"crate {own}" for own in pile[1:])]
        facts += [fact for own in pile for fact in (f"surface {own}", f"at {own} l{at // 2}")]
    objects = [*places, *crates, *pallets, "t0", "t1", *(f"h{own}" for own in places)]
    return objects, facts + stacking(start, 0), stacking(piles(rng, crates, pallets), 0)


SIZES = {
    "blocks": (blocks, [25, 35, 45]),
    "logistics00": (logistics, [36, 54, 72]),
    "depot": (depot, [12, 15, 18]),
}


def generated(data: Path, folder: Path) -> list[Path]:
    """Writes the problems, each beside a copy of its domain from `data`."""
    paths = []
    for domain, (make, sizes) in SIZES.items():
        (folder / domain).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / domain / "domain.pddl", folder / domain / "domain.pddl")
        for size in sizes:
            objects, *atoms = make(random.Random(size), size)
            start, goal = (" ".join(f"({atom})" for atom in own) for own in atoms)
            paths.append(folder / domain / f"random-{size}.pddl")
            paths[-1].write_text(
                f"(define (problem random) (:domain {domain.rstrip('0')})\n"
                f"(:objects {' '.join(objects)})\n(:init {start})\n(:goal (and {goal})))\n"
            )
    return paths
