import os
import pickle
import random
import re
import runpy
import signal
import threading
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

from gumption import games
from gumption.games import CHANCE, Position

EXAMPLES = Path(__file__).parents[2] / "examples"
CARDS = {"kuhn": ["J", "Q", "K"], "leduc": ["Jh", "Js", "Qh", "Qs", "Kh", "Ks"]}


@pytest.fixture
def spiel():
    return pytest.importorskip("pyspiel")


def our_name(game, state, action, ours):
    if game.startswith("go"):
        return state.action_to_string(action).split()[1].lower()
    if game not in CARDS:
        return str(action + 1)
    if state.is_chance_node():
        return CARDS[game][action]
    words = ["fold", "call", "raise"] if "fold" in ours.moves() else [None, "check", "bet"]
    return words[action + (game == "kuhn" and "fold" not in ours.moves())]


@pytest.mark.parametrize(
    ("game", "theirs"),
    [
        ("tictactoe", "tic_tac_toe"),
        ("connect4", "connect_four"),
        ("go", "go(board_size=9,komi=7.5,max_game_length=324)"),
        ("go5", "go(board_size=5,komi=7.5,max_game_length=100)"),
        ("kuhn", "kuhn_poker"),
        ("leduc", "leduc_poker"),
    ],
)
def test_moves_and_results_are_those_of_openspiel(spiel, game, theirs):
    rng, results = random.Random(0), set()
    for _ in range(30 if game == "go" else 200):
        state, ours = spiel.load_game(theirs).new_initial_state(), Position(game)
        while not state.is_terminal():
            assert ours.turn() == (CHANCE if state.is_chance_node() else state.current_player())
            names = {our_name(game, state, own, ours): own for own in state.legal_actions()}
            assert sorted(names) == sorted(ours.moves())
            name = rng.choice(list(names))
            state.apply_action(names[name])
            ours = ours.play(name)
        # OpenSpiel calls a game of Go drawn as soon as a position repeats.
        if not game.startswith("go") or state.returns()[0] != 0:
            assert (ours.turn(), ours.payoff()) == (None, state.returns()[0])
            results.add(ours.payoff())
    assert len(results) >= 2


def their_checkers(state):
    """Each player's checkers on the points 1 to 24, and on the bar."""
    on_points = [[state.board(0, 24 - at) for at in range(1, 25)]]
    on_points += [[state.board(1, at - 1) for at in range(1, 25)]]
    bar = re.search(r"Bar: ?(.*)", str(state))[1]
    return tuple((*own, bar.count(mark)) for own, mark in zip(on_points, "xo", strict=True))


def checkers_after(checkers, player, name):
    own, other = list(checkers[player]), list(checkers[1 - player])
    for start, end, star in re.findall(r"(\w+)/(\w+)(\*?)", name):
        own[24 if start == "bar" else int(start) - 1] -= 1
        if end != "off":
            own[int(end) - 1] += 1
        if star:
            other[24 - int(end)] -= 1
            other[24] += 1
    return (tuple(other), tuple(own)) if player else (tuple(own), tuple(other))


def whole_turns(state):
    """OpenSpiel plays a double as two moves."""
    for action in state.legal_actions():
        after = state.child(action)
        yield from [after] if after.is_terminal() or after.is_chance_node() else whole_turns(after)


def test_backgammon_turns_lead_where_those_of_openspiel_do(spiel):
    rng, results = random.Random(0), set()
    for _ in range(25):
        state = spiel.load_game("backgammon(scoring_type=full_scoring)").new_initial_state()
        ours = Position("backgammon")
        while not state.is_terminal():
            chances, throws = Counter(), []
            for throw, chance in state.chance_outcomes():
                text = state.action_to_string(throw)
                dice = re.search(r"roll: (\d)(\d)", text).groups()
                name = "-".join(sorted(dice, reverse="O starts" not in text))
                chances[name] += chance
                throws.append((throw, name))
            assert ours.chances() == pytest.approx(chances)
            throw, name = rng.choice(throws)
            state, ours = state.child(throw), ours.play(name)
            player = state.current_player()
            assert ours.turn() == player
            theirs = {their_checkers(own): own for own in whole_turns(state)}
            before = their_checkers(state)
            names = {checkers_after(before, player, own): own for own in ours.moves()}
            assert names.keys() == theirs.keys(), ours
            assert len(names) == len(ours.moves())
            chosen = rng.choice(list(names))
            state, ours = theirs[chosen], ours.play(names[chosen])
        assert (ours.turn(), ours.payoff()) == (None, state.returns()[0])
        results.add(abs(ours.payoff()))
    assert results == {1, 2, 3}


@pytest.mark.parametrize("game", ["kuhn", "leduc"])
def test_exploitability_is_that_of_openspiel(spiel, game):
    found, table = games.solve(game, limit=20), {}

    def visit(state, ours):
        names = {own: our_name(game, state, own, ours) for own in state.legal_actions()}
        if ours.turn() in (0, 1):
            mixture = found.strategy[ours.turn()][ours.view(ours.turn())]
            table[state.information_state_string()] = [(a, mixture[n]) for a, n in names.items()]
        for action, name in names.items():
            visit(state.child(action), ours.play(name))

    theirs = spiel.load_game(f"{game}_poker")
    visit(theirs.new_initial_state(), Position(game))
    assert found.exploitability == pytest.approx(spiel.exploitability(theirs, table))
    assert games.judge(game, found.strategy) == pytest.approx((found.value, found.exploitability))


@dataclass(frozen=True)
class Nim:
    """Whoever takes the last stick wins."""

    sticks: int = 10
    mover: int = 0
    all_moves = (1, 2, 3)

    def turn(self):
        return self.mover if self.sticks else None

    def moves(self):
        return self.all_moves[: self.sticks]

    def play(self, move):
        return replace(self, sticks=self.sticks - move, mover=1 - self.mover)

    def payoff(self):
        return 1 if self.mover else -1

    def features(self):
        return [self.sticks == own for own in range(11)]


@dataclass(frozen=True)
class Pennies:
    """Player 0 wins 2 for two heads and 1 for two tails, and otherwise loses 1."""

    shown: str = ""

    def turn(self):
        return len(self.shown) if len(self.shown) < 2 else None

    def moves(self):
        return "HT"

    def play(self, move):
        return Pennies(self.shown + move)

    def payoff(self):
        return {"HH": 2, "TT": 1}.get(self.shown, -1)

    def view(self, player):
        return self.shown[player : player + 1]


@pytest.mark.parametrize("method", ["alphabeta", "mcts"])
def test_a_game_in_python_is_solved(method):
    games.check(Nim(), games=5)
    for sticks in range(1, 11):
        found = games.solve(Nim(sticks), method)
        assert (found.status, found.value) == ("optimal", 1 if sticks % 4 else -1)
        assert sticks % 4 in (0, found.choice.move)


def test_a_game_in_python_may_have_chance_or_secrets():
    @cache
    def value(game):
        if game.turn() is None:
            return game.payoff()
        values = [value(game.play(move)) for move in game.moves()]
        return {0: max, 1: min, CHANCE: np.mean}[game.turn()](values)

    pig = runpy.run_path(str(EXAMPLES / "pig.py"))["Pig"](turns=5)
    found = games.solve(pig)
    assert (found.status, found.value) == ("optimal", pytest.approx(value(pig)))
    games.check(Pennies())
    found = games.solve(Pennies())
    assert found.value == pytest.approx(0.2, abs=1e-4)
    assert found.strategy[1][""] == pytest.approx({"H": 0.4, "T": 0.6}, abs=1e-3)


def test_a_game_that_does_not_list_its_moves_is_learned_by_temporal_differences():
    class Unlisted(Nim):
        all_moves = ()

        def moves(self):
            return range(1, min(3, self.sticks) + 1)

    policy = games.train(Unlisted(10), limit=15)
    assert [games.choose(Unlisted(n), (policy, 1)).move for n in (5, 6, 7, 10)] == [1, 2, 3, 2]


def test_a_policy_is_learned_saved_and_rated(tmp_path):
    policy = games.train(Nim(7), limit=12)
    policy.save(tmp_path / "nim.gum")
    for own in (games.load(tmp_path / "nim.gum"), pickle.loads(pickle.dumps(policy))):
        assert [games.choose(Nim(n), (own, 1)).move for n in (2, 3, 7)] == [2, 3, 3]
    found = games.arena(Nim(7), {"luck": "random", "net": (policy, 10)}, opening=0)
    assert found.ratings[0].name == "net"
    assert found.ratings[0].elo_interval[0] > 0
    with pytest.raises(ValueError, match="for Nim, not go"):
        games.choose("go", policy)


@pytest.mark.parametrize("broken", ["turn", "moves", "play", "payoff", "features"])
def test_an_exception_in_a_game_reaches_the_caller(broken):
    def fail(self, *args):
        return 1 / 0 if self.sticks < 5 else getattr(Nim, broken)(self, *args)

    game = type("Broken", (Nim,), {broken: fail})()
    jobs = [games.check, lambda own: games.train(own, limit=1)]
    if broken != "features":
        jobs += [games.solve, lambda own: games.arena(own, ["mcts:20", "alphabeta:2"])]
    for job in jobs:
        with pytest.raises(ZeroDivisionError):
            job(game)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"payoff": lambda _: 5}, "stakes"),
        ({"guess": lambda _: 40}, "beyond the stakes"),
        ({"turn": lambda _: 2}, "must give 0, 1"),
        ({"turn": lambda own: own.mover}, "has no moves"),
        ({"play": lambda *_: None}, "new position"),
        ({"moves": None}, "needs the method moves"),
    ],
)
def test_a_faulty_game_is_told_its_fault(change, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        games.solve(type("Faulty", (Nim,), change)())


@pytest.mark.parametrize("game", ["connect4", "go", Nim(10_000)])
def test_ctrl_c_stops_a_search(game):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        games.solve(game, "mcts" if isinstance(game, Nim) else None)


def test_connect_four_is_scored_and_played():
    assert games.connect4_scores(["4455", "27374"]) == [18, -18]
    assert games.connect4_scores([""], time_limit=0.01) == [None]
    choice = games.choose(Position("connect4", "4455"))
    assert (choice.move, choice.exact, choice.score, len(choice.line)) == ("3", True, 18, 3)


def test_a_matrix_has_the_value_of_its_linear_program():
    payoffs = np.random.default_rng(0).normal(size=(60, 90))
    plain = linprog(-np.ones(90), payoffs + 10, np.ones(60))
    found = games.solve_matrix(payoffs)
    assert found.value == pytest.approx(-1 / plain.fun - 10)
    assert found.columns == pytest.approx(plain.x / plain.x.sum(), abs=1e-6)
