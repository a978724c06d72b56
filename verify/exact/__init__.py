"""The exact tier: R*, R(k) and g(k) with error bounds, and the published inequalities."""
