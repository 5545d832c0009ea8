"""How a file is to be read, and which of those options each format can use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rareclass.runtime.checks import check_choice, check_count

_NAMES = {
    "delimited": "delimited text",
    "aligned": "space-aligned text",
    "workbook": "a workbook",
    "parquet": "a Parquet file",
    "arff": "an ARFF or KEEL file",
    "libsvm": "a LIBSVM file",
}
_UNUSED = {
    "delimited": ["sheet"],
    "aligned": ["sheet"],
    "workbook": ["encoding", "separator"],
    "parquet": ["encoding", "separator", "decimal", "header", "skip", "date_format", "sheet"],
    "arff": ["header", "sheet"],
    "libsvm": ["decimal", "header", "date_format", "sheet"],
}


@dataclass(frozen=True)
class Reading:
    """The options of `read_table` that every command takes."""

    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()
    text: Sequence[str] | bool = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        check_choice(self.decimal, "decimal", [".", ",", None])
        if self.skip is not None:
            check_count(self.skip, "skip", least=0)

    def text_columns(self, columns: list[str]) -> list[str]:
        return columns if self.text is True else list(self.text or ())

    def check_use(self, path: Path, kind: str, other_kinds: Iterable[str] = ()) -> None:
        """Refuse an option that neither this file nor another of the same run can use."""
        unused = [name for name in _UNUSED[kind] if getattr(self, name) != getattr(Reading, name)]
        for other in other_kinds if unused else ():
            unused = [name for name in unused if name in _UNUSED[other]]
        if unused:
            flag = "no-header" if (unused[0], self.header) == ("header", False) else unused[0]
            raise ValueError(
                f"{path} is {_NAMES[kind]}, to which --{flag.replace('_', '-')} does not apply. "
                "Leave the option out, or check that this is the file you meant."
            )
