"""Files in and out."""

import lazy_loader

# Imported on first use, so that `rareclass --help` does not load polars.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
