"""Plan, run and store checks and studies."""
