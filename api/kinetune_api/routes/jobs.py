from fastapi import APIRouter

from kinetune_api.access import Authenticated, Ops, PathId
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import JobView

router = APIRouter(tags=["jobs"])


@router.get("/jobs/{job}")
def read_job(context: Authenticated, job: PathId) -> JobView:
    """A training is for ops to see; a job about a person, for whoever may read their results."""
    with context.read() as db:
        found = jobs.get(db, job)
        if found.person:
            context.caller.reach(found.cohort.id, found.person.id)
        else:
            context.caller.require_ops()
        return JobView.model_validate(found)


@router.post("/jobs/{job}/cancellation")
def cancel_training(context: Ops, job: PathId) -> JobView:
    with context.unit_of_work() as work:
        return JobView.model_validate(jobs.cancel(work.db, job))
