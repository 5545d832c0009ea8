"""Files in and out."""

from rareclass.io.reading import read_table

__all__ = ["read_table"]
