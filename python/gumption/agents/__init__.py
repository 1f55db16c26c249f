"""Agents that learn by trial, in built-in environments or in any of Gymnasium's.

>>> from gumption import agents
>>> training = agents.train("cliff-walk", "q-learning")
>>> training.reward
-13.0
>>> env = agents.make("cliff-walk")
>>> observation, info = env.reset(seed=0)
>>> env.actions[training.policy.act(observation)]
'up'
"""

from gumption.agents._environment import Environment, from_map, from_table, make
from gumption.agents._policy import Policy, Replay, load
from gumption.agents._studies import Prediction, devalue, predict
from gumption.agents._training import Comparison, Training, check, compare, train

__all__ = [
    "Comparison",
    "Environment",
    "Policy",
    "Prediction",
    "Replay",
    "Training",
    "check",
    "compare",
    "devalue",
    "from_map",
    "from_table",
    "load",
    "make",
    "predict",
    "train",
]
