"""Engines, transactions, column types, paging and the schema version."""
