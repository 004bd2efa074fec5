"""The use cases that the API and the workers share.

Each noun has a package, in which `table` is what is stored and `schemas` is what crosses a boundary. A noun's functions
touch only its own rows and those of the layers below it, and never commit. `workflows` puts them together.

To rule out deadlocks, locks are taken in the order cohort, person, job.
"""
