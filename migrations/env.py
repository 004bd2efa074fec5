"""Alembic's entry point. `kinetune migrate` passes it an open transaction."""

from alembic import context

from kinetune_core.tables import Base

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
