"""Removing again what a restored backup brought back."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from kinetune_core.access import tokens
from kinetune_core.access.caller import OPERATOR
from kinetune_core.audit import removals as ledger
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.database import Database
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.table import Correction
from kinetune_core.workflows import removal as service


def replay(database: Database, lines: Iterable[str]) -> Counter[str]:
    """Do again what a ledger or a log says was removed, and count what was still there."""
    pattern = re.compile(f"removal ({'|'.join(_REDO)}) ([0-9a-f]{{32}})")
    removals = dict.fromkeys(found for line in lines for found in pattern.findall(line))
    done = Counter(read=len(removals))
    for removal, subject in removals:
        with database.write() as db:
            done[removal] += _REDO[removal](db, subject)
            # Its subject may be missing here, and yet be in a later backup.
            if not ledger.holds(db, removal, subject):
                ledger.record(db, removal, [subject])
    return done


def _erase(db: Session, uid: str) -> int:
    if ref := _person(db, Person.uid == uid):
        service.erase(db, ref)
    return bool(ref)


def _unshare(db: Session, uid: str) -> int:
    if ref := _person(db, Person.uid == uid, Person.share_for_training.is_(True)):
        service.withdraw_consent(db, ref)
    return bool(ref)


def _delete(db: Session, recording_id: str) -> int:
    if ref := _person(db, Person.key.in_(select(Recording.person_key).filter_by(id=recording_id))):
        service.delete_recording(db, OPERATOR, ref, recording_id)
    return bool(ref)


def _undo(db: Session, correction_id: str) -> int:
    session = db.scalar(select(Recording).join(Correction).where(Correction.id == correction_id))
    if session and (ref := _person(db, Person.key == session.person_key)):
        service.undo_correction(db, OPERATOR, ref, session.id, correction_id)
    return bool(session)


def _revoke(db: Session, token_id: str) -> int:
    return len(tokens.revoke_with_successors(db, [token_id]))


def _person(db: Session, *conditions: ColumnElement[bool]) -> PersonRef | None:
    found = db.execute(select(Cohort.id, Person.id, Person.key).join(Person.cohort).where(*conditions)).first()
    return PersonRef(*found) if found else None


_REDO: dict[str, Callable[[Session, str], int]] = {
    "erased": _erase,
    "unshared": _unshare,
    "deleted": _delete,
    "undone": _undo,
    "revoked": _revoke,
}
