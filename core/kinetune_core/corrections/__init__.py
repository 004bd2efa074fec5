"""A clinician's word on a stretch of a session, which no analysis overwrites."""
