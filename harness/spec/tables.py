"""What the tables of pool files and plans have in common."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from containers.errors import InvalidInput, unknown

MAX_FILE_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_NUMBER = 1 << 64
# It does not repeat the value, since the number 25.10 prints as another version.
NEEDS_QUOTES = "Write it in quotes: it is text, not a number."


class Table(BaseModel):
    """A table that cannot change, and that refuses keys which it does not know."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for name in given:
                if name not in cls.model_fields:
                    raise unknown("key", name, cls.model_fields)
        return given


def read_text(path: Path, kind: str) -> str:
    """Return the text of a small UTF-8 file. `kind` says what it should be, for the error message."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large for {kind}.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_data(text: str, language: Literal["JSON", "TOML"], path: Path) -> Any:
    """Return the data in a file's text. What would overwhelm the code that reads it is refused."""
    try:
        data = json.loads(text) if language == "JSON" else tomllib.loads(text)
        _check_size(data, MAX_DEPTH)
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise InvalidInput(f"{path} is not valid {language}: {error}.") from None
    except RecursionError:
        raise InvalidInput(f"{path} is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError:
        raise InvalidInput(f"{path} holds a number that is out of range.") from None
    return data


def _check_size(data: object, levels_left: int) -> None:
    """Raises what the parsers raise at their own, much higher limits."""
    if levels_left < 0:
        raise RecursionError
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            _check_size(item, levels_left - 1)
    elif isinstance(data, int | float) and not abs(data) < MAX_NUMBER:
        raise ValueError


def complaints(error: ValidationError) -> str:
    """Return a sentence for each mistake in a table."""
    return " ".join(map(_complaint, error.errors()))


def _complaint(error: Any) -> str:
    place = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "missing":
        return f"{place} is missing."
    if error["type"] == "string_type" and isinstance(error["input"], float):
        return f"{place}: {NEEDS_QUOTES}"
    own = error["type"] == "value_error"
    text = str(error["ctx"]["error"]) if own else f"{error['msg']}, and is {error['input']!r}."
    return f"{place}: {text}" if place else text
