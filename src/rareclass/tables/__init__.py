"""Any table to a matrix and to points, and a plan back to the same kind of table."""

from rareclass.tables.containers import as_table
from rareclass.tables.dataset import Dataset
from rareclass.tables.labels import Labels, read_weights
from rareclass.tables.scaling import Scaler
from rareclass.tables.schema import Schema
from rareclass.tables.table import Table

__all__ = ["Dataset", "Labels", "Scaler", "Schema", "Table", "as_table", "read_weights"]
