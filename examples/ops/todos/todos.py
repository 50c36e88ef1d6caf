"""A plug-in op. To use it, copy this folder into `ops` in Forge's home."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path


def notes(folder: Path, word: str) -> Iterator[str]:
    for file in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if is_hidden or file.is_symlink() or not file.is_file():
            continue
        for number, line in enumerate(file.read_text(encoding="utf-8", errors="replace").split("\n"), 1):
            if word in line:
                yield f"{file.as_posix()}:{number}: {line.strip()}"


def main() -> None:
    op = json.load(sys.stdin.buffer)
    folder = Path(op["target"] or ".")
    # The target is the assistant's text, so it may lead anywhere.
    if not folder.is_dir() or not folder.resolve().is_relative_to(Path.cwd().resolve()):
        sys.exit(f"{folder} is no folder of this project")
    for note in notes(folder, op["directives"].get("WORD", "TODO")):
        print(note)


if __name__ == "__main__":
    main()
