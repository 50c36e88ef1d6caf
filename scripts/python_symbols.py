#!/usr/bin/env python3
"""Compare the Python functions and classes that Forge lists with those of the `ast` module.

    cargo run --example real_code -- list FOLDER | scripts/python_symbols.py

Names and order must be the same. A line range must be `ast`'s, from the first decorator on, widened
only by the comments that Forge counts as part of a symbol. Exit status 1: a file disagrees.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Symbol(NamedTuple):
    path: str
    first: int
    last: int
    overload: bool = False


def definitions(node: ast.AST, scope: str = "") -> Iterator[Symbol]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function | ast.ClassDef):
            first = min(part.lineno for part in (child, *child.decorator_list))
            names = [ast.unparse(part).split(".")[-1] for part in child.decorator_list]
            last = child.end_lineno or first
            yield Symbol(scope + child.name, first, last, "overload" in names)
            yield from definitions(child, f"{scope}{child.name}.")
        else:
            yield from definitions(child, scope)


def expected(source: str) -> list[Symbol]:
    found = list(definitions(ast.parse(source)))
    implemented = {symbol.path for symbol in found if not symbol.overload}
    return [it for it in found if not (it.overload and it.path in implemented)]


def agrees(listed: Symbol, real: Symbol, lines: list[str]) -> bool:
    extra = lines[listed.first - 1 : real.first - 1] + lines[real.last : listed.last]
    return (
        listed.path == real.path
        and listed.first <= real.first
        and listed.last >= real.last
        and all(line.strip()[:1] in ("#", "") for line in extra)
    )


def main() -> int:
    files: dict[str, list[Symbol]] = defaultdict(list)
    for row in sys.stdin:
        file, kind, *fields = row.rstrip("\n").split("\t")
        if file.endswith(".py"):
            symbols = files[file]
            if kind in ("Function", "Type"):
                symbols.append(Symbol(fields[0], int(fields[1]), int(fields[2])))
    compared = total = wrong = 0
    for file, listed in sorted(files.items()):
        source = Path(file).read_text(encoding="utf-8-sig")
        try:
            real = expected(source)
        except SyntaxError:
            continue
        compared += 1
        total += len(real)
        lines = source.split("\n")
        misses = [pair for pair in zip(listed, real) if not agrees(*pair, lines)]
        if misses or len(listed) != len(real):
            wrong += 1
            print(f"{file}: {len(listed)} listed, {len(real)} real, {misses[:1]}")
    print(f"{compared} files, {total} functions and classes, {wrong} files disagree")
    return int(wrong > 0 or compared == 0)


if __name__ == "__main__":
    sys.exit(main())
