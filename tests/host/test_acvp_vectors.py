"""NIST's vectors and the corner cases, through the `acvp` command."""

import json
from collections import defaultdict
from pathlib import Path
from random import Random

import pytest

from trellium.isa.profile import FLEX, PARALLEL_PROFILES, PROFILES
from trellium_host.acvp import read_questions
from trellium_host.acvp.hashes import MonteCarlo
from trellium_host.acvp.vector_set import read_vector_set

LATTICE = [f"ML-KEM-{mode}-FIPS203" for mode in ("keyGen", "encapDecap")]
LATTICE += [f"ML-DSA-{mode}-FIPS204" for mode in ("keyGen", "sigGen", "sigVer")]
WITH_MONTE_CARLO = [*(f"SHA3-{size}-2.0" for size in (224, 256, 384, 512)), "SHAKE-128-1.0", "SHAKE-256-1.0"]
QUICK = [
    *(f"corner-cases/{name}" for name in LATTICE),
    *(f"acvp/{name}" for name in LATTICE if "sigGen" not in name),
]
QUICK += ["acvp/SHAKE-128-FIPS202", "acvp/SHAKE-256-FIPS202"]
# With the cases to sample from each group.
LONG = {"acvp/ML-DSA-sigGen-FIPS204": 2} | {f"acvp/{name}": 200 for name in WITH_MONTE_CARLO}
FOLDED_PROFILES = {name: profile for name, profile in PROFILES.items() if profile.folded}
PROMPT, EXPECTED = "prompt.json.gz", "expectedResults.json.gz"


def assert_answers(trellium, profile, prompt, expected):
    printed = trellium(
        "acvp", prompt, "-o", "response.json", "--expected", expected, "--profile", profile.name
    )
    assert printed.out == f"Cases answered: {len(list(read_vector_set(expected).tests()))}, all as expected\n"


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in LONG)])
@pytest.mark.every_profile
def test_every_case(trellium, profile, vectors, name):
    if profile.folded and name.removeprefix("acvp/") in WITH_MONTE_CARLO:
        pytest.skip("a billion cycles on a folded core, which runs a sample and the first checkpoint")
    assert_answers(trellium, profile, vectors / name / PROMPT, vectors / name / EXPECTED)


def assert_answers_a_sample(trellium, profile, folder, choose):
    """`choose` picks cases from the prompt's groups."""
    sets = {Path(file): read_vector_set(folder / file) for file in (PROMPT, EXPECTED)}
    groups = [group for group in sets[Path(PROMPT)].body["testGroups"] if group["testType"] != "MCT"]
    chosen = {test["tcId"] for test in choose(groups)}
    for path, vector_set in sets.items():
        for group in vector_set.body["testGroups"]:
            group["tests"] = [test for test in group["tests"] if test["tcId"] in chosen]
        path.write_text(json.dumps(vector_set.body))
    assert_answers(trellium, profile, *sets)


@pytest.mark.parametrize("profile", PARALLEL_PROFILES.values(), ids=PARALLEL_PROFILES)
@pytest.mark.parametrize("name", LONG)
def test_a_sample_of_each_group(trellium, profile, vectors, name):
    def choose(groups):
        random = Random(0)
        for group in groups:
            yield from random.sample(group["tests"], min(LONG[name], len(group["tests"])))

    assert_answers_a_sample(trellium, profile, vectors / name, choose)


@pytest.mark.parametrize("profile", FOLDED_PROFILES.values(), ids=FOLDED_PROFILES)
@pytest.mark.parametrize("name", [*QUICK, *LONG])
def test_a_sample_of_each_parameter_set(trellium, profile, vectors, name):
    """One case of each function: a folded core is too slow for more."""

    def choose(groups):
        kinds = defaultdict(list)
        for group in groups:
            kinds[group.get("parameterSet"), group.get("function")] += group["tests"]
        return map(Random(0).choice, kinds.values())

    assert_answers_a_sample(trellium, profile, vectors / name, choose)


@pytest.mark.parametrize("name", WITH_MONTE_CARLO)
@pytest.mark.every_profile
def test_the_first_monte_carlo_checkpoint(device, vectors, name):
    folder = vectors / "acvp" / name
    (test,) = [
        each
        for each in read_questions(read_vector_set(folder / PROMPT), FLEX)
        if isinstance(each, MonteCarlo)
    ]
    (results,) = [
        case["resultsArray"]
        for _, case in read_vector_set(folder / EXPECTED).tests()
        if "resultsArray" in case
    ]
    assert next(test.checkpoints(device)) == results[0]
