"""Saved states and planning on the `ray` back end."""

import chronofleet as cf
from chronofleet._ray.connection import connected
from trajectories import assert_identical, record

CART = "chronofleet/CartPole-v0"


def test_actors_take_up_states_and_plan_as_threads_do(ray):
    here = cf.make_vec(CART, 2)
    record(here, 3)
    states = here.save_state()
    actions = here.action_space.sample()
    original = [here.step(actions) for _ in range(5)]
    with connected(ray):
        with cf.make_vec(CART, 2, ray=ray, workers=2) as there:
            there.restore_state(states)
            here.restore_state(there.save_state())
            for envs in (there, here):
                assert_identical([envs.step(actions) for _ in range(5)], original)
        with cf.MPC(CART, ray=ray, workers=2) as mpc:
            assert mpc.plan(states[0]) == cf.MPC(CART).plan(states[0])
