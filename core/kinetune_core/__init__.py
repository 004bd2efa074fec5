"""The use cases that the API and the workers share, one package per noun.

In each package, `table` is what is stored, `schemas` what crosses a boundary, `service` the use cases,
and `work` the body of a job. Services never commit: the request or the job does. To rule out deadlocks,
rows are locked in the order cohort, person, job.
"""
