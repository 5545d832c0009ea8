"""Views of results. They format and compute nothing new."""

import lazy_loader

# Imported on first use, so that printing a table does not load Matplotlib.
__getattr__, __dir__, _ = lazy_loader.attach(__name__, [], {"resampling": ["plot_resampling"]})
__all__ = ["plot_resampling"]
