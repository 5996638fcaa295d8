"""The bonuses that have been paid."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("workers", sa.Column("paid_for", sa.Integer, nullable=False, server_default="0"))
