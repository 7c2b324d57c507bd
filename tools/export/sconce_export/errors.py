"""The one error that an export raises, and how other libraries' failures become it."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class ExportError(Exception):
    """Nothing was written. The message gives the cause and the way out."""


def gist(error: BaseException) -> str:
    """One line of a message that may run to pages."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    # TorchScript's interpreter puts its traceback first, and the cause last.
    line = lines[-1] if "TorchScript interpreter" in lines[0] else lines[0]
    return (line if len(line) <= 300 else f"{line[:300]} [cut]").rstrip(".:")


@contextmanager
def explained(what: str, advice: str = "") -> Iterator[None]:
    """For calls into code that may raise anything."""
    try:
        yield
    except ExportError:
        raise
    except Exception as error:
        raise ExportError(f"{what}: {gist(error)}" + (f". {advice}" if advice else "")) from error


def hint(word: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing where no known word is near."""
    by_case = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), by_case, 1)
    return f". Did you mean {by_case[near[0]]}?" if near else ""


def require(module: str, package: str, purpose: str) -> Any:
    with explained(
        f"{purpose} needs {package.replace(' ', ' and ')}, which cannot be imported",
        f"Install it with: pip install {package}",
    ):
        return importlib.import_module(module)
