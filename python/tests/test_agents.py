"""Agents against Gymnasium's own environments."""

import pickle
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.utils import env_checker

from gumption import agents


def played(policy: agents.Policy, env: Any, episodes: int) -> float:
    total = 0.0
    for seed in range(episodes):
        (seen, _), is_over = env.reset(seed=seed), False
        policy.reset()
        while not is_over:
            action = policy.act(seen)
            assert env.action_space.contains(action)
            seen, reward, terminated, truncated, _ = env.step(action)
            total, is_over = total + reward, terminated or truncated
    return total / episodes


def scripted(observations: Any, actions: Any, observe: Any, reward: Any) -> Any:
    """Episodes of one step, in which a hidden bit decides what pays."""

    def reset(env: Any, *, seed: int | None = None, options: Any = None) -> Any:
        gym.Env.reset(env, seed=seed)
        env.bit = int(env.np_random.integers(2))
        return observe(env.bit), {}

    def step(env: Any, action: Any) -> Any:
        return observe(env.bit), reward(env.bit, action), True, False, {}

    members = {"observation_space": observations, "action_space": actions}
    return type("Scripted", (gym.Env,), {"reset": reset, "step": step, **members})()


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0", "Acrobot-v1"])
def test_physics_matches_step_for_step(name: str) -> None:
    theirs, ours, endings = gym.make(name), agents.make(name), 0
    assert ours.observation_space == theirs.observation_space
    assert (ours.horizon, ours.target) == (
        theirs.spec.max_episode_steps,
        theirs.spec.reward_threshold,
    )
    rng, top = np.random.default_rng(0), theirs.action_space.n - 1
    for seed in range(6):
        (seen, _), is_over = theirs.reset(seed=seed), False
        theirs.unwrapped.state = np.array(theirs.unwrapped.state, dtype=np.float64)
        ours.reset(options={"state": theirs.unwrapped.state})
        while not is_over:
            # Pushing with the motion reaches the goals, the walls and the wrapping of angles.
            action = int(top * (seen[-1] > 0) if seed % 2 else rng.integers(top + 1))
            (seen, *wanted, _), (own, *found, _) = theirs.step(action), ours.step(action)
            assert found == wanted
            np.testing.assert_allclose(own, seen, atol=1e-5)
            is_over, endings = wanted[1] or wanted[2], endings + wanted[1]
    assert endings >= 3


@pytest.mark.parametrize("name", ["Taxi-v4", "CliffWalking-v1"])
def test_every_transition_matches(name: str) -> None:
    theirs, ours = gym.make(name).unwrapped, agents.make(name)
    # Nobody ever stands on the cliff or the goal.
    for state in range(500 if name == "Taxi-v4" else 37):
        for action, outcomes in theirs.P[state].items():
            assert ours.outcomes(state, action) == outcomes
    starts = {ours.reset(seed=seed)[0] for seed in range(5000)}
    assert starts == set(np.flatnonzero(theirs.initial_state_distrib))


@pytest.mark.parametrize("name", ["CartPole-v1", "Acrobot-v1"])
def test_a_policy_from_here_solves_gymnasiums_own(name: str) -> None:
    env = gym.make(name)
    assert played(agents.train(name).policy, env, 20) >= env.spec.reward_threshold


def test_frozen_lake_is_planned_and_learned() -> None:
    env = gym.make("FrozenLake-v1")
    planned = agents.train(env, "value-iteration", episodes=1).report["exact"]["value"]
    values = np.zeros(16)
    for _ in range(1000):
        values[:] = [
            max(
                sum(p * (r + 0.99 * values[to] * (not ends)) for p, to, r, ends in own)
                for own in row.values()
            )
            for row in env.unwrapped.P.values()
        ]
    assert planned == pytest.approx(values[0])
    learned = agents.train(env, "dyna-q", steps=20_000, checks=1, keep_going=True)
    assert learned.reward is not None
    assert learned.reward > 0.55


@pytest.mark.parametrize(
    ("space", "observe"),
    [
        (spaces.Discrete(2, start=-7), lambda bit: bit - 7),
        (spaces.MultiDiscrete([3, 2], start=[1, 5]), lambda bit: np.array([2, 5 + bit])),
        (spaces.MultiBinary(2), lambda bit: np.array([1, bit], dtype=np.int8)),
        (spaces.Box(-np.inf, np.inf, (2, 1)), lambda bit: np.array([[3], [1e4 + bit]])),
        (spaces.Tuple([spaces.Discrete(4), spaces.Discrete(2)]), lambda bit: (3, bit)),
        (
            spaces.Dict(z=spaces.Box(0, 1), a=spaces.Tuple([spaces.Discrete(3)])),
            lambda bit: {"a": (1,), "z": np.array([bit])},
        ),
    ],
)
def test_any_observation_is_learned_from(space: Any, observe: Any, tmp_path: Path) -> None:
    env = scripted(space, spaces.Discrete(2, start=4), observe, lambda bit, own: own == 4 + bit)
    agents.train(env, steps=1000, checks=1).policy.save(tmp_path / "bit.gum")
    assert played(agents.load(tmp_path / "bit.gum"), env, 10) == 1


@pytest.mark.parametrize(("method", "least"), [("q-learning", -0.21), ("neat", -0.1)])
def test_continuous_actions(method: str, least: float) -> None:
    def reward(bit: int, action: Any) -> float:
        return -abs(float(action[0]) - (2.2 if bit else 0.8))

    env = scripted(spaces.Discrete(2), spaces.Box(0, 4), int, reward)
    policy = agents.train(env, method, steps=8000, checks=5).policy
    assert played(pickle.loads(pickle.dumps(policy)), env, 10) > least


def test_faults_of_an_environment_reach_the_caller() -> None:
    two = spaces.Discrete(2)
    with pytest.raises(ZeroDivisionError):
        agents.train(scripted(two, two, int, lambda bit, _: 1 / bit))
    with pytest.raises(ValueError, match="reward of NaN"):
        agents.train(scripted(two, two, int, lambda *_: np.nan))
    with pytest.raises(ValueError, match="whole number below 2"):
        agents.train(scripted(two, two, lambda _: 2, lambda *_: 0))
    with pytest.raises(ValueError, match="other observations or actions"):
        agents.train("cliff-walk").policy.run(gym.make("FrozenLake-v1"))


def test_an_interruption_carries_the_policy_so_far() -> None:
    calls = iter(range(10**9))

    def reward(bit: int, action: int) -> float:
        if next(calls) == 2000:
            raise KeyboardInterrupt
        return action == bit

    with pytest.raises(KeyboardInterrupt) as caught:
        agents.train(scripted(spaces.Discrete(2), spaces.Discrete(2), int, reward))
    assert vars(caught.value)["result"].reward == 1


def test_ours_pass_gymnasiums_checks_and_theirs_pass_ours() -> None:
    for name in ("taxi", "lane"):
        env_checker.check_env(agents.make(name).to_gymnasium(), skip_render_check=True)
    agents.check(gym.make("Pendulum-v1"), 2)
    agents.check(gym.make("Blackjack-v1"))


def test_tables_maps_and_comparisons() -> None:
    rows = [(1, "wait", 1, 1, 1.0), (1, "sell", 2.0, 1.0, 150)]
    frame = pd.DataFrame(rows, columns=["State", "Action", "Next state", "Probability", "Reward"])
    assert [agents.train(agents.from_table(own)).reward for own in (rows, frame)] == [150, 150]
    found = agents.compare(agents.from_map(["S.", "HG"]), ["ants", "sarsa"], seeds=2, steps=5000)
    assert [(own["reward"], own["solved"]) for own in found.rows] == [(-2, 2)] * 2
    assert "<svg" in found.page.html


def test_prediction_and_devaluation() -> None:
    assert [agents.predict("baird", own, steps=20_000).diverged for own in ("td", "tdc")] == [1, 0]
    walk = agents.from_map("S.G")
    right = np.tile([0.0, 1, 0, 0], (3, 1))
    found = agents.predict(walk, features=[[1, 1], [1, 0], [0, 0]], target=right, discount=0.5)
    assert found.values[:2] == pytest.approx([-1.5, -1])
    assert agents.devalue(500)["pressing_after"] > 0.9 > agents.devalue(40)["pressing_after"]
