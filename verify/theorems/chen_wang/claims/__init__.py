"""The theorem's claims. Everything that judges, stores or shows them reads this list."""

from verify.theorems.chen_wang.claims import fixed_k_gap, k_diverges, loo_converges, risk_converges

CLAIMS = {
    claim.name: claim
    for claim in (fixed_k_gap.CLAIM, k_diverges.CLAIM, risk_converges.CLAIM, loo_converges.CLAIM)
}
