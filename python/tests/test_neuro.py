"""Evolving networks from Python."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from gumption import neuro

XOR = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
METHODS = ["neat", "genetic", "cma"]


def xor(network: neuro.Network) -> float:
    return -sum((network.activate(bits)[0] - wanted) ** 2 for bits, wanted in XOR)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_solves_xor_and_its_links_explain_the_answer(method: Any) -> None:
    population = neuro.Population(2, 1, method)
    best = population.evolve(xor, target=-0.1)
    assert population.history[-2].best < -0.1 <= xor(best)
    values = [1.0, 0.3, -0.8]
    for neuron in range(3, 4 + best.shape[1]):
        total = sum(weight * values[source] for source, to, weight in best.links() if to == neuron)
        values.append(math.tanh(total))
    given: Any
    for given in ([0.3, -0.8], np.array([0.3, 9, -0.8])[::2], np.array([0.3, -0.8], np.float32)):
        assert best.activate(given) == pytest.approx([total], abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_pickles_and_files_resume_exactly(method: Any, tmp_path: Path) -> None:
    population = neuro.Population(2, 1, method, size=20, recurrent=True, plastic=True)
    population.evolve(xor, 5).save(tmp_path / "best.gum")
    population.save(tmp_path / "all.gum")
    assert population.best
    for copy in (
        neuro.Network.load(tmp_path / "best.gum"),
        pickle.loads(pickle.dumps(population.best.network)),
    ):
        assert xor(copy) == population.best.fitness
    copies = [pickle.loads(pickle.dumps(population)), neuro.Population.load(tmp_path / "all.gum")]
    population.evolve(xor, 5)
    with ThreadPoolExecutor(2) as pool:
        for resumed in copies:
            resumed.evolve(xor, 5, map=pool.map)
            assert resumed.history == population.history
    with pytest.raises(ValueError, match="holds a population"):
        neuro.Network.load(tmp_path / "all.gum")


def test_a_plastic_network_learns_until_it_is_reset() -> None:
    network = neuro.Population(1, 1, plastic=True).ask()[0]
    innate = network.activate([1])
    network.learn(1)
    assert network.activate([1]) != innate
    network.reset()
    assert network.activate([1]) == innate


def test_ctrl_c_keeps_the_best_so_far() -> None:
    population, values = neuro.Population(2, 1), [3.0, math.nan, 7.0, 5.0]

    def fitness(_: neuro.Network) -> float:
        if not values:
            raise KeyboardInterrupt
        return values.pop()

    with pytest.raises(KeyboardInterrupt):
        population.evolve(fitness)
    assert population.best
    assert population.best.fitness == 7


def test_mistakes_are_named() -> None:
    population = neuro.Population(2, 1)
    for inputs, cause in (([1.0], "takes 2 inputs"), ([0, math.nan], "input 1 is NaN")):
        with pytest.raises(ValueError, match=cause):
            population.ask()[0].activate(inputs)
    with pytest.raises(ValueError, match="150 networks"):
        population.tell([1])
    with pytest.raises(ValueError, match="grows its own"):
        neuro.Population(2, 1, hidden=[4])
