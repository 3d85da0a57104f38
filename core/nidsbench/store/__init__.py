"""The results database: SQLite through SQLAlchemy, migrated by Alembic."""
