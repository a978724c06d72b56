"""Test Chen and Wang's (1994) theorem on adaptive k-NN by experiment."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that --help is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in __all__ if name != "AdaptiveKNNClassifier"]  # it needs an extra
