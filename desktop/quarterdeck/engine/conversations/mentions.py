"""Files for an `@` mention."""

import asyncio
import heapq
from pathlib import Path

from quarterdeck.repos.git import git
from quarterdeck.repos.wording import printable

_SHOWN = 30


async def matching_files(folder: Path, text: str) -> list[str]:
    options = ("-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
    listing = await git(folder, "ls-files", *options, search_upwards=True)  # it may be a folder of a monorepo
    return await asyncio.to_thread(_best, listing.items, text.casefold())


def _best(paths: list[str], text: str) -> list[str]:
    ranked = ((rank, len(path), path) for path in paths if (rank := _rank(path.casefold(), text)) is not None)
    return [printable(path) for *_, path in heapq.nsmallest(_SHOWN, ranked)]


def _rank(path: str, text: str) -> int | None:
    name = path.rpartition("/")[2]
    letters = iter(path)
    fits = (name.startswith(text), text in name, text in path, all(letter in letters for letter in text))
    return fits.index(True) if any(fits) else None
