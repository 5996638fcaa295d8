"""PostgreSQL's planner keeps samples of each column, where an erased person would live on. It takes none of these."""

from alembic import op

revision = "0004"
down_revision = "0003"

PERSONAL = {
    "workers": ("id", "key", "submission", "profile"),
    "answers": ("worker", "label"),
    "holds": ("worker",),
    "given_back": ("worker",),
    "changes": ("facts",),
}


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    for table, columns in PERSONAL.items():
        for column in columns:
            # Stating the type again drops the samples that are there.
            op.execute(f'ALTER TABLE {table} ALTER "{column}" TYPE text, ALTER "{column}" SET STATISTICS 0')
