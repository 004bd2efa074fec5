"""Removing again what a restored backup brought back."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from sqlalchemy import ColumnElement, select

from kinetune_core.access.caller import OPERATOR
from kinetune_core.audit import removals
from kinetune_core.events import feed
from kinetune_core.people.schemas import PersonRef, PersonUpdate
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.table import Correction
from kinetune_core.workflows import erasure, people, recordings, review, tokens
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.unit_of_work import UnitOfWork


def replay(backend: Backend, lines: Iterable[str]) -> Counter[str]:
    """Repeat the removals that these ledger or log lines list.

    Return how many things of each kind were removed again and, under `read`, how many removals were listed.
    """
    pattern = re.compile(f"removal ({'|'.join(_REDO)}) ([0-9a-f]{{32}})")
    found = dict.fromkeys(each for line in lines for each in pattern.findall(line))
    done = Counter(read=len(found))
    with backend.database.write() as db:
        feed.skip_ahead(db)
    for removal, subject in found:
        with backend.unit_of_work() as work:
            done[removal] += _REDO[removal](work, subject)
            # Its subject may be missing here, and yet be in a later backup.
            if not removals.is_recorded(work.db, removal, subject):
                removals.record(work.db, removal, [subject])
    erasure.finish_interrupted_erasures(backend.database)
    return done


def _erase(work: UnitOfWork, uid: str) -> int:
    if ref := _person(work, Person.uid == uid):
        erasure.begin_erasure(work, ref)
    return bool(ref)


def _unshare(work: UnitOfWork, uid: str) -> int:
    if ref := _person(work, Person.uid == uid, Person.share_for_training.is_(True)):
        people.update_person(work, ref, PersonUpdate(share_for_training=False))
    return bool(ref)


def _delete(work: UnitOfWork, recording_id: str) -> int:
    if ref := _person(work, Person.key.in_(select(Recording.person_key).filter_by(id=recording_id))):
        recordings.delete_recording(work, OPERATOR, ref, recording_id)
    return bool(ref)


def _undo(work: UnitOfWork, correction_id: str) -> int:
    session = work.db.scalar(select(Recording).join(Correction).where(Correction.id == correction_id))
    ref = session and _person(work, Person.key == session.person_key)
    if session and ref:
        review.undo_correction(work, OPERATOR, ref, session.id, correction_id)
    return bool(ref)


def _person(work: UnitOfWork, *conditions: ColumnElement[bool]) -> PersonRef | None:
    person = work.db.scalar(select(Person).where(~Person.is_erased, *conditions))
    return person.ref if person else None


#: For each kind of removal, the function that repeats it. Each returns how many things it removed.
_REDO: dict[str, Callable[[UnitOfWork, str], int]] = {
    "erased": _erase,
    "unshared": _unshare,
    "deleted": _delete,
    "undone": _undo,
    "revoked": tokens.end_token,
}
