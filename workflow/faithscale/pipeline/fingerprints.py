"""Snakemake reruns a job when its params change, but is blind to imported code. This is not."""

import hashlib
import re
from functools import cache
from pathlib import Path

from faithscale.layout import LIBRARY, WORKFLOW

IMPORT = re.compile(r"^\s*from faithscale([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
ONLY_TYPES = re.compile(r"^if TYPE_CHECKING:\n(?: .*\n)+", re.MULTILINE)


@cache
def code(script: str, *modules: str) -> str:
    """A hash of a rule's script and of all the library code that it, or `modules`, can reach."""
    waiting = {WORKFLOW.parent / "scripts" / f"{script}.py", *filter(None, map(_file, modules))}
    seen: set[Path] = set()
    while waiting:
        seen |= waiting
        waiting = {path for source in waiting for path in _read(source)[1]} - seen
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in seen))).hexdigest()[:16]


def assets(package: str) -> str:
    """A hash of a package's files that are not Python, such as templates."""
    files = sorted(path for path in (LIBRARY / package).glob("[!.]*.*") if path.suffix != ".py")
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


@cache
def _read(path: Path) -> tuple[bytes, set[Path]]:
    """A file's hash, and the library files that it imports."""
    source = path.read_text(encoding="utf-8")
    modules = []
    for package, names in IMPORT.findall(ONLY_TYPES.sub("", source)):
        modules += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    return hashlib.sha256(source.encode()).digest(), set(filter(None, map(_file, modules)))


@cache
def _file(module: str) -> Path | None:
    path = LIBRARY.joinpath(*module.split("."))
    return next((f for f in (path / "__init__.py", path.with_suffix(".py")) if f.is_file()), None)
