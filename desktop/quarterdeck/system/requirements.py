"""What we need of git and SQLite. The engine refuses less, and `doctor` reports it."""

import sqlite3
from contextlib import closing

OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`


def sqlite_fault() -> str | None:
    """The version does not tell: trigrams came with 3.34, but FTS5 and JSON can be left out of any build."""
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("CREATE VIRTUAL TABLE probe USING fts5(text, tokenize='trigram')")
            database.execute("SELECT json_extract('{}', '$.key')")
        except sqlite3.Error as error:
            return str(error)
    return None
