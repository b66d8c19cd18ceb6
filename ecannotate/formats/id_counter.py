"""Counts IDs in a temporary database, so that memory does not grow with the input."""

import sqlite3


class IdCounter:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def add(self, identifier: str) -> int:
        """How many times the ID has now been added."""
        self._db.execute(
            "INSERT INTO seen VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET times = times + 1",
            (identifier,),
        )
        query = "SELECT times FROM seen WHERE id = ?"
        return int(self._db.execute(query, (identifier,)).fetchone()[0])

    def close(self) -> None:
        self._db.close()
