"""What the tables of pool files and plans have in common."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from containers.errors import InvalidInput, unknown

MAX_FILE_BYTES = 1 << 20


class Table(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        for name in given if isinstance(given, Mapping) else ():
            if name not in cls.model_fields:
                raise unknown("key", name, cls.model_fields)
        return given


def read_text(path: Path, kind: str) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large for {kind}.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def complaints(error: ValidationError) -> str:
    return " ".join(map(_complaint, error.errors()))


def _complaint(error: Any) -> str:
    place = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "missing":
        return f"{place} is missing."
    own = error["type"] == "value_error"
    text = str(error["ctx"]["error"]) if own else f"{error['msg']}, and is {error['input']!r}."
    return f"{place}: {text}" if place else text
