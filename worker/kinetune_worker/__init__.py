"""The Celery worker: claim a job, call core, record the outcome."""
