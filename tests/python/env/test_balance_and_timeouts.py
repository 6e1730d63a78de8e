import os
import time
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import chronofleet as cf
from chronofleet._env.balance import moves_that_balance


class Sleeper(cf.Task):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), float)
    action_space = gymnasium.spaces.Box(-1, 1, (1,))
    parameters = {"seconds": 0.0, "gain": 1.0}  # noqa: RUF012
    measures = ("pid",)
    max_episode_steps = 6

    def build(self, parameters):
        self.generator = np.random.default_rng(0)

    def reset(self, seed, parameters):
        self.value = float(seed % 1000)

    def apply(self, action):
        self.action = action
        self.value += self.parameters["gain"] * action[0]
        time.sleep(1000 if action[0] == -1 else self.parameters["seconds"])

    def advance(self, seconds):
        pass

    def observe(self):
        return [self.value]

    def reward(self):
        return self.value

    def terminated(self):
        return self.value > 990

    def measure(self):
        return [os.getpid()]


SLOW_FIRST = [{"seconds": 0.004 * (i < 4), "gain": cf.uniform(1, 2)} for i in range(8)]


class Counting(Sleeper):
    steps = 0

    def reward(self):
        self.steps += 1
        return self.steps


class Promoted(Sleeper):
    def build(self, parameters):
        import pychrono

        self.course = SimpleNamespace(level=0, body=pychrono.ChBody(), task=self)

    def reward(self):
        self.course.level += 1
        return self.course.level


class Heavier(Sleeper):
    def build(self, parameters):
        import pychrono

        self.body = pychrono.ChBody()

    def reset(self, seed, parameters):
        self.body.SetMass(self.body.GetMass() + 1)
        self.value = 0

    def observe(self):
        return [self.body.GetMass()]


def played(backend, mode, before=lambda envs: None, task=Sleeper):
    options = {"backend": backend, "workers": 2, "autoreset_mode": mode}
    with cf.make_vec(task, 8, parameters=SLOW_FIRST, **options) as envs:
        envs.reset(seed=0)
        before(envs)
        steps = [envs.step(np.full((8, 1), 0.5)) for _ in range(40)]
    return np.array([(step[0][:, 0], step[1]) for step in steps]), steps[-1][4]["pid"]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_slow_environments_are_spread_over_the_workers_and_give_the_same_bits(mode):
    seen, workers = played("processes", mode)
    assert np.unique(workers[:4], return_counts=True)[1].tolist() == [2, 2]
    assert (seen == played("threads", mode)[0]).all()


@pytest.mark.parametrize("task", [Counting, Promoted, Heavier])
def test_a_task_that_remembers_its_episodes_loses_nothing(task):
    seen, workers = played("processes", "SameStep", task=task)
    assert len(set(workers[:4])) == 1
    assert (seen == played("threads", "SameStep", task=task)[0]).all()


def test_an_instance_that_the_user_has_changed_stays_where_it_is():
    _, workers = played("processes", "NextStep", lambda envs: envs.set_attr("note", 1))
    assert len(set(workers[:4])) == 1


@pytest.mark.quick
def test_only_fresh_episodes_move_and_only_for_a_real_gain():
    costs = dict(enumerate([1, 1, 1, 1, 0.01, 0.01, 0.01, 0.01]))
    shards = [[0, 1, 2, 3], [4, 5], [6], [7]]
    assert sorted(moves_that_balance(shards, costs, range(8)).values()) == [1, 2, 3]
    assert list(moves_that_balance(shards, costs, [2, 5])) == [2]
    assert moves_that_balance([[0], [4, 5]], costs, range(8)) == {}
    assert moves_that_balance(shards, {i: 1e-6 * cost for i, cost in costs.items()}, range(8)) == {}


def test_a_hung_step_is_cut_and_the_others_go_on():
    with cf.make_vec(Sleeper, 2, workers=2, step_timeout=2) as envs:
        first, _ = envs.reset(seed=0)
        with pytest.warns(UserWarning, match="environment 1 took longer than step_timeout"):
            seen, _, _, truncated, info = envs.step([[1], [-1]])
        assert truncated.tolist() == info["timed_out"].tolist() == [False, True]
        assert seen[0] == first[0] + 1
        seen, _, _, truncated, info = envs.step([[1], [1]])
        assert seen[0] == first[0] + 2 and not truncated.any() and "timed_out" not in info


def test_a_time_limit_needs_processes():
    with pytest.raises(cf.InputError, match=r"step_timeout.*processes"):
        cf.make_vec(Sleeper, backend="threads", step_timeout=1)
