"""Neural networks that evolve: NEAT or a fixed shape, with or without learning during life.

>>> from gumption import neuro
>>> cases = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
>>> def fitness(network):
...     return -sum((network.activate(bits)[0] - xor) ** 2 for bits, xor in cases)
>>> best = neuro.Population(2, 1).evolve(fitness, target=-0.1)
>>> [round(best.activate(bits)[0]) for bits, _ in cases]
[0, 1, 1, 0]
"""

from __future__ import annotations

import json
import math
import operator
import os
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple, SupportsFloat, TypeAlias

from gumption import _native
from gumption._native import EvolvedNetwork as Network
from gumption._progress import Progress

__all__ = ["Champion", "Generation", "Network", "Population"]

Activation: TypeAlias = Literal["linear", "tanh", "sigmoid", "relu"]
USUAL_GENERATIONS = 300


class Generation(NamedTuple):
    """The best and mean fitness of one generation. `evaluations` counts all so far."""

    best: float
    mean: float
    species: int
    evaluations: int


class Champion(NamedTuple):
    """A network, and the fitness that it had."""

    network: Network
    fitness: float


class Population:
    """Networks that evolve towards a higher fitness. It can be pickled, and resumes exactly.

    `"neat"` grows the shape; `"genetic"` and `"cma"` evolve the weights of `hidden` layers, by
    default one of eight. A `plastic` network changes its weights when `learn` tells it a reward.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        method: Literal["neat", "genetic", "cma"] = "neat",
        *,
        size: int | None = None,
        hidden: Sequence[int] | None = None,
        recurrent: bool = False,
        plastic: bool = False,
        activation: Activation = "tanh",
        output: Activation = "linear",
        seed: int = 0,
    ) -> None:
        settings = {
            "inputs": inputs,
            "outputs": outputs,
            "method": method,
            "population": size,
            "hidden": list(([] if method == "neat" else [8]) if hidden is None else hidden),
            "recurrent": bool(recurrent),
            "plastic": bool(plastic),
            "activation": activation,
            "output": output,
        }
        # Gymnasium's sizes are NumPy integers.
        recipe = json.dumps(settings, default=operator.index)
        self._own = _native.NeuroPopulation.first(recipe, seed)

    def ask(self) -> list[Network]:
        """The networks to judge. They stay the same until `tell`."""
        return self._own.ask()

    def tell(self, fitness: Iterable[SupportsFloat]) -> Generation:
        """Breeds from the fitness of each. One that is not finite is a failure, and ranks last."""
        return Generation(*self._own.tell([float(own) for own in fitness]))

    def evolve(
        self,
        fitness: Callable[[Network], SupportsFloat],
        generations: int | None = None,
        *,
        target: float | None = None,
        time_limit: float | None = None,
        map: Callable[..., Iterable[Any]] = map,
        verbose: int | None = None,
    ) -> Network:
        """Gives the best network, once one reaches `target` or the generations or the time end.

        With neither limit there are 300 generations. `map` may be a pool's, to use several
        processes. After Ctrl-C or any other exception, `best` still holds the best so far.
        """
        if generations is None and time_limit is None:
            generations = USUAL_GENERATIONS
        end = time.monotonic() + (math.inf if time_limit is None else time_limit)
        with Progress("evolving", verbose, time_limit) as progress:
            for _ in count() if generations is None else range(generations):
                if target is not None and (best := self.best) and best.fitness >= target:
                    break
                networks, values = self.ask(), list[float]()
                try:
                    for value in map(fitness, networks):
                        values.append(float(value))
                        if time_limit is not None and time.monotonic() > end:
                            break
                finally:
                    self._own.keep_best_of(values)
                if len(values) == len(networks):
                    last = self.tell(values)
                    progress.show(f"{last.evaluations} networks; fitness {last.best:.6g}")
                if time.monotonic() > end:
                    break
        if (best := self.best) is None:
            raise TimeoutError("no network was judged\nhelp: raise time_limit or generations")
        return best.network

    @property
    def best(self) -> Champion | None:
        """The highest fitness ever, if any network has been judged."""
        found = self._own.champion(False)
        return None if found is None else Champion(*found)

    @property
    def leader(self) -> Champion | None:
        """The best of the last generation. If fitness is noisy, the best ever was only lucky."""
        found = self._own.champion(True)
        return None if found is None else Champion(*found)

    @property
    def history(self) -> list[Generation]:
        """Every generation that has been told."""
        return [Generation(*own) for own in self._own.history()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint."""
        self._own.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Population:
        """Reads what `save` wrote."""
        population = cls.__new__(cls)
        population._own = _native.NeuroPopulation(Path(path).read_bytes())
        return population
