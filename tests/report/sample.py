"""A stored run made awkward: odd names, a failure, a contradiction, and many laws."""

import copy
import json

from tests.study.support import STORED
from verify.serial import plain, typed
from verify.strategies import sample_laws
from verify.study.ledger import Ledger
from verify.study.recording import summarise
from verify.study.runs import Run
from verify.study.store import read_run

LONG = "高斯" + "_and_so_on" * 25
NAMES = {"lecture": "<b>x</b> $\\frac$ [a](b)", "pure-noise": "=1+1", "gaussian-d1m2-0": LONG}
GENERATED = sample_laws(120, 0)
CONTRADICTED, SLOWEST = GENERATED[77].name, GENERATED[50].name


def awkward_run():
    text = json.dumps(plain(read_run(STORED)))
    for name, awkward in NAMES.items():
        text = text.replace(name, json.dumps(awkward)[1:-1])
    results = json.loads(text)
    error = "<script>document.title = 'run'</script>"
    results["failures"] = [{"job": "load", "name": "../x", "replay": "", "error": error}]
    laws, checks = results["laws"], results["distributions"]
    laws[LONG] |= {"named": True, "origin": "file"}
    for verdict in (v for check in checks.values() for v in check["verdicts"].values()):
        verdict["observed"] = verdict["tiers"]["far"]["reach"]
    for place, law in enumerate(GENERATED):
        laws[law.name] = laws[LONG] | {"named": False, "origin": "generated", "target": law.recipe}
        check = checks[law.name] = copy.deepcopy(checks[LONG]) | {"dim": law.dim}
        check["verdicts"]["k_diverges"]["observed"]["k"] = 50 + place
        check["bayes_risk"]["value"] = 10 ** -(1 + place % 9 / 2)
        check["data_needed"][-1] |= {"log10_n": 900.0 if law.name == SLOWEST else 5.0 + place % 7}
    laws[CONTRADICTED]["standing"] = checks[CONTRADICTED]["outcome"] = "contradicted"
    checks[CONTRADICTED]["verdicts"]["k_diverges"] |= {"outcome": "contradicted", "observed": None}
    run, ledger = typed(results, Run), Ledger()
    for run.run.number in (1, 2):
        ledger.enter(run)
    run.nights, run.summary = ledger.nights(run), summarise(run)
    return run
