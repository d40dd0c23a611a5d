"""Seeded random graphs and placements. REGRAFT_SEEDS=N tries more of them."""

import os
import random

import pytest

from tests.conformance.tf import random_graphs
from tests.conformance.tf.harness import assert_accepted, save
from tests.conformance.tf.oracle.execution import Case

SEEDS = range(int(os.environ.get("REGRAFT_SEEDS", "16")))


@pytest.mark.parametrize("seed", SEEDS)
def test_partition(seed, tmp_path):
    source = save(random_graphs.placed_program(seed), tmp_path / "input.pb")
    case = Case(feeds=[{"n": 0}, {"n": 1}, {"n": 3}], fetches=["y"])
    assert_accepted("partition", source, tmp_path / "output.pb", case)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("instances", [6, 40])
def test_collective_order(seed, instances, tmp_path):
    rng = random.Random(seed)
    source = save(random_graphs.collectives(seed, instances), tmp_path / "input.pb")
    case = Case(
        options={"mode": rng.choice(["edges", "attrs"]), "ops": rng.choice(["all", "reduce"])},
        feeds=[{"flag": True}, {"flag": False}],
        fetches=["y"],
        execute=instances < 10,
    )
    assert_accepted("collective-order", source, tmp_path / "output.pb", case)


@pytest.mark.parametrize("seed", SEEDS)
def test_xla_fallback(seed, tmp_path):
    source = save(random_graphs.clusters(seed), tmp_path / "input.pb")
    switches = ["lazy", "print_outputs", "check_input_numerics", "check_output_numerics"]
    options = {name: bool(seed >> bit & 1) for bit, name in enumerate(switches)}
    case = Case(options=options, fetches=["y"], execute=seed % 3 == 0)
    assert_accepted("xla-fallback", source, tmp_path / "output.pb", case)
