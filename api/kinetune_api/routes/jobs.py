from fastapi import APIRouter

from kinetune_api.access import Anyone, Ops, PathId, Using
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import JobView

router = APIRouter(tags=["jobs"])


@router.get("/jobs/{job}")
def read_job(service: Using, caller: Anyone, job: PathId) -> JobView:
    """A training is for ops to see; a job about a person, for whoever may read their results."""
    with service.database.read() as db:
        found = jobs.get(db, job)
        if found.person:
            caller.reach(found.cohort.id, found.person.id)
        else:
            caller.require_ops()
        return JobView.model_validate(found)


@router.post("/jobs/{job}/cancellation")
def cancel_training(service: Using, _: Ops, job: PathId) -> JobView:
    with service.database.write() as db:
        return JobView.model_validate(jobs.cancel(db, job))
