"""Files in and out."""

from rareclass.io.models import load_model, save_model
from rareclass.io.reading import read_table

__all__ = ["load_model", "read_table", "save_model"]
