"""Declare each of a classifier's parameters once, as an annotated attribute."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Kind = TypeVar("Kind")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def with_parameters(cls: type[Kind]) -> type[Kind]:
    """Write a constructor that stores the class's annotated attributes and those it inherits.

    Those after `_: KW_ONLY` are given by name, and `field(init=False)` marks one as no parameter.
    """
    return dataclass(eq=False, repr=False)(cls)
