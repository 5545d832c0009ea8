"""Comparing methods on the same folds."""

import lazy_loader

# Imported on first use, so that a profile does not load scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
