"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    optional = (
        "fingerprint detector defense entry view track attack threat budget goal "
        "target target_fingerprint hardware origin message"
    )
    op.create_table(
        "results",
        sa.Column("key", sa.String, primary_key=True),
        *(sa.Column(n, sa.String, nullable=False) for n in ("protocol", "profile", "dataset")),
        *(sa.Column(name, sa.String) for name in optional.split()),
        sa.Column("synthetic", sa.Boolean, nullable=False),
        sa.Column("supervised", sa.Boolean),
        sa.Column("seed", sa.Integer),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("used_at", sa.Float, nullable=False),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
    )
    op.create_table(
        "descriptions",
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("content", sa.JSON, nullable=False),
    )
