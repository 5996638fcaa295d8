"""The tables. A change here needs a migration; data/campaign_folder.py reads tasks, answers and workers too."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, MetaData, Table, Text, UniqueConstraint

metadata = MetaData()

# One row. Every writing transaction locks it first, which puts the writes of all processes in one order.
ledger = Table(
    "ledger",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("budget", Double, nullable=False),
    Column("added", Double, nullable=False),
    Column("answered", BigInteger, nullable=False),
    Column("reserved", BigInteger, nullable=False),
    Column("visits", BigInteger, nullable=False),
    Column("paused", Boolean, nullable=False),
)

# What is settled at a start: the key that signs cookies, and what the settings meant then.
notes = Table("notes", metadata, Column("name", Text, primary_key=True), Column("value", Text, nullable=False))

# The latest facts, as JSON, so that each process can bring its Campaign up to date without reading everything.
changes = Table(
    "changes",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("facts", Text, nullable=False),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("kind", Text, nullable=False),
    *(Column(name, Text) for name in ("job", "text", "options", "truth", "prompt", "image", "audio", "alt")),
    Column("owner_truth", Text),
    Column("uploaded", Boolean, nullable=False),
    UniqueConstraint("task", "question", name="one_row_a_question"),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("submission", Text),
    Column("arrived_at", Double, nullable=False),
    Column("admitted", Boolean, nullable=False),
    Column("profile", Text),
    Column("profile_seconds", Double),
    Column("test_started_at", Double),
    Column("test_score", Double),
    Column("jobs_read", Text, nullable=False),
    Column("answered", Integer, nullable=False),
    Column("paid_for", Integer, nullable=False, server_default="0"),
    Column("promised", Integer, nullable=False),
    Column("reserved", Integer, nullable=False),
    Column("reserved_until", Double, index=True),
    Column("standing", Text),
    Column("exit", Text),
    Column("reason", Text),
    UniqueConstraint("key", name="one_worker_a_key"),
)

holds = Table(
    "holds",
    metadata,
    Column("worker", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("token", Text, nullable=False),
    Column("place", Integer, nullable=False),
    Column("shown_at", Double, nullable=False),
    Column("live", Boolean, nullable=False),
)

# She is not offered these again.
given_back = Table(
    "given_back", metadata, Column("worker", Text, primary_key=True), Column("task", Text, primary_key=True)
)

answers = Table(
    "answers",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("worker", Text, nullable=False),
    Column("task", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("seconds", Double),
    Column("submitted_at", Double, nullable=False),
    Column("place", Integer, nullable=False),
    UniqueConstraint("worker", "task", "question", name="one_answer_each"),
)
