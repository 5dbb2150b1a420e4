"""A moderation queue in SQLite, fed from feedsift's topics by kafka-python alone.

    python examples/moderation_queue.py queue.db
    sqlite3 queue.db "SELECT id, text FROM queue"

It reads `verdicts` as well as `flagged`, since an edit that passes is not on `flagged`, and
`review` for the posts and the accounts that were erased, or deleted at their source.
"""

import argparse
import json
import os
import sqlite3
from pathlib import Path

from kafka import KafkaConsumer

SCHEMA = """
CREATE TABLE IF NOT EXISTS verdicts (id PRIMARY KEY, revision, by_moderator, at, action);
CREATE TABLE IF NOT EXISTS texts (id, revision, text, PRIMARY KEY (id, revision));
CREATE TABLE IF NOT EXISTS authors (id, author TEXT NOT NULL, at, PRIMARY KEY (id, author, at));
CREATE TABLE IF NOT EXISTS deleted (id PRIMARY KEY);
CREATE TABLE IF NOT EXISTS deleted_authors (author TEXT, at, PRIMARY KEY (author, at));
CREATE VIEW IF NOT EXISTS queue AS
    SELECT id, revision, text FROM verdicts LEFT JOIN texts USING (id, revision)
    WHERE action = 'flag' AND id NOT IN deleted AND id NOT IN (
        SELECT id FROM authors JOIN deleted_authors AS gone USING (author)
        WHERE authors.at <= gone.at
    );
"""
# Keep the highest revision, then a moderator's verdict, then the latest. The action breaks ties.
KEEP_VERDICT = """
INSERT INTO verdicts VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT (id) DO UPDATE SET (revision, by_moderator, at, action) = (?2, ?3, ?4, ?5)
WHERE (?2, ?3, ?4, ?5) > (revision, by_moderator, at, action)
"""


def open_queue(path: str) -> sqlite3.Connection:
    queue = sqlite3.connect(path)
    queue.executescript(SCHEMA)
    return queue


def take(queue: sqlite3.Connection, key: bytes, value: bytes | None, at: int) -> None:
    """Apply one record. The result depends on neither the records' order nor their repeats."""
    if value is None and key.startswith(b"author:"):
        author = key.decode().removeprefix("author:")
        queue.execute("INSERT OR IGNORE INTO deleted_authors VALUES (?, ?)", (author, at))
        return
    if value is None:
        queue.execute("INSERT OR IGNORE INTO deleted VALUES (?)", (key.decode(),))
        return
    verdict = json.loads(value)
    version = (verdict["id"], verdict["revision"])
    by_moderator = verdict["by"] == "moderator"
    queue.execute(KEEP_VERDICT, (*version, by_moderator, verdict["at"], verdict["action"]))
    if "post" in verdict and verdict["action"] == "flag":
        queue.execute("REPLACE INTO texts VALUES (?, ?, ?)", (*version, verdict["post"]["text"]))
        seen = (verdict["id"], verdict["post"].get("author"), verdict["at"])
        queue.execute("INSERT OR IGNORE INTO authors VALUES (?, ?, ?)", seen)


def private_kafka() -> dict[str, str]:
    """The Kafka of `feedsift up`. For a cluster of your own, return its client settings."""
    home = Path(os.environ.get("FEEDSIFT_HOME", "~/.feedsift")).expanduser()
    lines = (home / "kafka.properties").read_text().splitlines()
    found = dict(line.split("=", 1) for line in lines if "=" in line)
    return {
        "bootstrap_servers": found["bootstrap.servers"],
        "security_protocol": "SASL_PLAINTEXT",
        "sasl_mechanism": "PLAIN",
        "sasl_plain_username": found["sasl.username"],
        "sasl_plain_password": found["sasl.password"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Keep a moderation queue in SQLite.")
    parser.add_argument("database")
    queue = open_queue(parser.parse_args().database)
    prefix = os.environ.get("FEEDSIFT_PREFIX", "feedsift")
    consumer = KafkaConsumer(
        *(f"{prefix}.{topic}" for topic in ("verdicts", "flagged", "review")),
        group_id=f"{prefix}.moderation-queue",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        **private_kafka(),
    )
    try:
        while True:
            if found := consumer.poll(timeout_ms=500):
                with queue:
                    for records in found.values():
                        for record in records:
                            take(queue, record.key, record.value, record.timestamp)
                consumer.commit()  # after the database, so a crash repeats records and loses none
    except KeyboardInterrupt:
        consumer.close()


if __name__ == "__main__":
    main()
