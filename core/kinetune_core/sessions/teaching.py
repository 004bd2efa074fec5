"""The corrected sets that teach a person's model before it analyses one of their sessions.

They are read anew for each analysis, so one that is undone, deleted or past its retention time teaches no more.
"""

from collections.abc import Collection

from sqlalchemy import case, func, or_, select
from sqlalchemy.orm import Session

from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import labels
from kinetune_core.sessions.table import Correction
from kinetune_ml import ReviewedSet


def reviewed_sets(db: Session, session: Recording, activities: Collection[str]) -> list[ReviewedSet]:
    """Read the person's newest corrections to these activities, or to no exercise. The oldest comes first.

    The session's own are left out. They are laid over its result instead, so undoing one restores what was found.
    """
    # 1 for the newest correction of each activity, 2 for the one before it, and so on.
    recency_rank = func.row_number().over(partition_by=Correction.activity, order_by=Correction.key.desc())
    is_counter_example = Correction.activity.is_(None)
    max_rank = case((is_counter_example, ReviewedSet.MAX_COUNTER_EXAMPLES), else_=ReviewedSet.MAX_PER_ACTIVITY)
    candidates = (
        labels.in_force()
        .where(Recording.person_key == session.person_key, Recording.key != session.key)
        .where(or_(is_counter_example, Correction.activity.in_(activities)))
        .where(Correction.repetitions.is_distinct_from(0))
        .with_only_columns(Correction.key, (recency_rank <= max_rank).label("is_recent"))
        .subquery()
    )
    recent_keys = select(candidates.c.key).where(candidates.c.is_recent)
    recent = labels.in_force().where(Correction.key.in_(recent_keys)).order_by(Correction.key)
    sets = []
    for correction in db.scalars(recent).all():
        if signal := labels.signal_of(db, correction, ReviewedSet.MAX_S):
            # The clinician's count is of the whole set, and does not fit a part of it.
            is_whole = correction.end_s - correction.start_s <= ReviewedSet.MAX_S
            repetitions = correction.repetitions if correction.activity and is_whole else None
            sets.append(ReviewedSet(signal, correction.activity, repetitions))
    return sets
