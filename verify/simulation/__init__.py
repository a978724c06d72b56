"""The direct and far tiers. They return measurements and judge nothing."""
