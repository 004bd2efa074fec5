"""Erasures and revocations: doing them, and doing them again after a restore."""
