"""Flocks and herds from Python."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from gumption import swarm


def test_birds_heed_the_neighbours_that_scipy_finds() -> None:
    flock = swarm.Swarm(3000, neighbours=5, sight=1000)
    flock.step(50)
    place, speed = flock.positions, flock.velocities
    distance, near = cKDTree(place).query(place, 6)
    theirs = speed[near[:, 1:]].sum(axis=1)
    cosines = (speed * theirs).sum(axis=1) / np.hypot(*speed.T) / np.hypot(*theirs.T)
    order = flock.order()
    assert order.step == 50
    assert order.spacing == pytest.approx(distance[:, 1].mean(), rel=1e-5)
    assert order.alignment == pytest.approx(cosines.mean(), rel=1e-4)


def test_a_herd_ends_in_its_pen() -> None:
    herd = swarm.Swarm(60, dogs=2, field=(120, 90), pen=(20, 70, 12), obstacles=[(70, 40, 6)])
    assert herd.run(1).status == "stopped"
    outing = herd.run()
    assert outing.status == "solved"
    assert herd.penned.all()
    assert herd.dogs.shape == (2, 2)
    assert np.hypot(*(herd.positions - (20, 70)).T).max() < 12
    assert outing.history[0].step == 1
    assert "<animate" in outing.page().html


def test_agents_keep_their_order_and_mistakes_are_named() -> None:
    place = np.random.default_rng(0).uniform(0, 40, (2, 100)).T
    assert swarm.Swarm(place).positions == pytest.approx(place)
    with pytest.raises(ValueError, match=r"agent 1 at .* outside the field"):
        swarm.Swarm(-place)
    with pytest.raises(ValueError, match="a velocity for each position"):
        swarm.Swarm(place, velocities=place[1:])
    with pytest.raises(ValueError, match="a row of two numbers"):
        swarm.Swarm(place.T)
