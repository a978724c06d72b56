"""What the properties share: how many laws to try, and one check for each law."""

from hypothesis import given, settings

from verify import catalogue, check, strategies
from verify.study import jobs
from verify.theorems.chen_wang import lemmas
from verify.theorems.claim import Experiment

# Under one seed, every property that uses the same strategy meets the same laws.
MORE = 5 if settings.get_current_profile_name() == "nightly" else 1
JUDGED = 42
# On about 8% of the laws with d <= 3 a class is so rare that g(4) is below the noise of L_n. With
# this many laws, chance alone takes that share past 15% in about one run in a hundred.
LOW_DIMENSIONAL = 80
TARGET = 5e-4  # the error asked of an exact risk that is only held against another

CATALOGUE = list(catalogue)
# The theorem can be trusted to hold without (i) or (ii), but without (iii) there is no gap.
WITH_OVERLAP = [name for name in CATALOGUE if "overlap" not in catalogue[name].breaks]

_results = {}


def for_laws(count, **narrowing):
    """Run a property on `count` generated laws, and on five times as many at night."""
    laws = given(law=strategies.distributions(**narrowing))
    return lambda test: settings(max_examples=count * MORE)(laws(test))


def checked(law, seed, up_to=None):
    """`check(law)`, run once for all the properties that read it."""
    if (key := (repr(law), up_to)) not in _results:
        _results[key] = check(law, seed=seed, up_to=up_to)
    return _results[key]


def replay(command, law, seed):
    """The law, and one line that repeats what was found on it."""
    return f"\n{law!r}\n{jobs.replay(command, law.recipe or law.name, seed=seed)}"


def assert_lemma(number, law, seed):
    lemma = next(claim for claim in lemmas.LEMMAS if claim.name == number)
    found = lemma.verdict(lemma.measure(Experiment(law, lemmas.PLAN, seed)))
    assert found.outcome == "supported", f"{found}{replay('lemmas', law, seed)}"


def assert_claim(claim, seed, record_verdict):
    """No generated law contradicts the claim, and most of them support it.

    A single law may be inconclusive, since slow convergence refutes nothing. But a harness that
    could conclude nothing must not pass, so the direct tier alone must support 85% of the laws
    with d <= 3, and both tiers together 95% of all of them.
    """
    results = {}

    @for_laws(JUDGED)
    def never_contradicted(law):
        result = results[repr(law)] = checked(law, seed)
        verdict = result.verdicts[claim]
        assert verdict.outcome != "contradicted", f"{verdict}{replay('check', law, seed)}"

    try:
        never_contradicted()
    finally:
        for result in results.values():
            record_verdict(result, claim)
    assert len(results) >= 40
    low = [r for r in results.values() if r.dim <= 3]
    extra = strategies.sample_laws(max(0, LOW_DIMENSIONAL - len(low)), seed, dim=(1, 3))
    low += [checked(law, seed, up_to=10**5) for law in extra]
    direct = {r.dist: r.verdicts[claim].tiers["direct"] for r in low}
    for law, verdict in direct.items():
        assert verdict.outcome != "contradicted", verdict.reason + replay("check", law, seed)
    overall = {r.dist: r.verdicts[claim] for r in results.values()}
    for verdicts, least in ((direct, 85), (overall, 95)):
        short = [
            v.reason + replay("check", law, seed)
            for law, v in verdicts.items()
            if v.outcome != "supported"
        ]
        assert len(short) * 100 <= (100 - least) * len(verdicts), "\n".join(short)


def assert_claim_on_catalogue(claim, name, seed, record_verdict):
    """Supported on every law with overlap, and neither supported nor contradicted without it."""
    result = checked(catalogue[name], seed)
    record_verdict(result, claim)
    verdict, expected = (
        result.verdicts[claim],
        "supported" if name in WITH_OVERLAP else "inconclusive",
    )
    assert verdict.outcome == expected, f"{verdict}{replay('check', catalogue[name], seed)}"
