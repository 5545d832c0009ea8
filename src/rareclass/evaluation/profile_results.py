"""What a profile found, as plain data that the views only format."""

from dataclasses import asdict, dataclass
from typing import Any

from rareclass.evaluation.summary import DataSummary

NEIGHBORS = 5
# The kind of a row, by how many of its five nearest neighbours share its class.
KIND_BY_FRIENDS = ("outlier", "rare", "borderline", "borderline", "safe", "safe")
KINDS = ("safe", "borderline", "rare", "outlier")
_DATA_KEYS = ("name", "rows", "columns", "text_columns", "class_counts", "rare", "pooled")


@dataclass(frozen=True)
class Rule:
    """The test on one column that best tells a class from the rest, scored on all rows."""

    column: str
    label: str
    test: str
    recall: float
    precision: float
    f1: float


@dataclass(frozen=True)
class ClassProfile:
    """A rare class. `kinds` holds the shares of `KINDS` among the `examined` rows.

    `overlap` is the share of their neighbours that are of another class, most often of
    `confused_with`. `rules` are those of the most telling columns, best first.
    """

    label: str
    rows: int
    examined: int
    kinds: dict[str, float]
    overlap: float
    confused_with: str | None
    rules: list[Rule]


@dataclass(frozen=True)
class Conflicts:
    """Rows that are alike in every column but have different labels.

    `examples` holds a pair of such rows from each of the first few sets, counting from 1.
    """

    sets: int
    rows: int
    rare_rows: int
    examples: list[list[int]]


@dataclass(frozen=True)
class Suspect:
    """A column to look at before training; `kind` is "giveaway", "id" or "constant"."""

    column: str
    kind: str
    reason: str


@dataclass(frozen=True, repr=False)
class Profile:
    """What is hard about a table. It prints as text, and shows as a page in a notebook.

    Attributes
    ----------
    data : DataSummary
        The class counts and the columns.
    classes : list of ClassProfile
        The kinds of rows, the overlap and the most telling columns of each rare class.
    duplicates : int
        The rows that repeat an earlier one, ids apart.
    conflicts : Conflicts
        The duplicates whose labels differ.
    suspects : list of Suspect
        Columns that give the label away, look like ids or never vary.
    set_aside : list of str
        The ids, which had no say in distances and duplicates.
    headline : str
    advice : list of str
    methods : list of str
        The methods worth comparing first.
    next_step : str
        The call or command that compares them.
    """

    data: DataSummary
    classes: list[ClassProfile]
    duplicates: int
    conflicts: Conflicts
    suspects: list[Suspect]
    set_aside: list[str]
    headline: str
    advice: list[str]
    methods: list[str]
    next_step: str

    @property
    def duplicates_note(self) -> str:
        if not self.duplicates:
            return "No row repeats another."
        note = f"Rows that repeat an earlier one: {self.duplicates:,}."
        if not self.conflicts.rows:
            return f"{note} All copies agree on the label."
        examples = "; ".join(" and ".join(map(str, rows)) for rows in self.conflicts.examples)
        return (
            f"{note} {self.conflicts.rows:,} rows have a copy with another label, such as rows "
            f"{examples} (counting from 1)."
        )

    def to_dict(self) -> dict[str, Any]:
        """What `rareclass profile --json` writes."""
        record = asdict(self)
        record["data"] = {key: record["data"][key] for key in _DATA_KEYS}
        return {"format": 1, **record}

    def __repr__(self) -> str:
        from rareclass.report.profile_terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from rareclass.report.profile_page import as_html

        return as_html(self, standalone=False)
