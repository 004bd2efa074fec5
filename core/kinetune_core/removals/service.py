import re
from collections import Counter
from collections.abc import Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts import service as cohorts
from kinetune_core.database import Database
from kinetune_core.model_versions import service as model_versions
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.removals import ledger
from kinetune_core.tables import Person
from kinetune_core.tokens import service as tokens

_LINE = re.compile(r"removal (erased|revoked) ([0-9a-f]{32})")


def erase(db: Session, ref: PersonRef) -> None:
    """All that belongs to the person goes with their row. Call `Database.scrub` after the commit."""
    cohort = cohorts.get(db, ref.cohort_id, "exclusive")
    person = people.get(db, ref, lock=True)
    trained = model_versions.trained_on(db, person)
    ledger.record(db, "erased", [person.uid])
    db.execute(delete(Person).where(Person.key == person.key))
    model_versions.mark_erasure(db, cohort, trained)


def replay(database: Database, lines: Iterable[str]) -> Counter[str]:
    """Do again what a ledger or a log says was removed, and count what was still there."""
    removals = dict.fromkeys(found for line in lines for found in _LINE.findall(line))
    done = Counter(read=len(removals))
    for removal, subject in removals:
        with database.write() as db:
            if removal == "revoked":
                done[removal] += len(tokens.revoke_with_successors(db, [subject]))
            elif person := db.scalar(select(Person).filter_by(uid=subject)):
                erase(db, PersonRef(person.cohort.id, person.id, person.key))
                done[removal] += 1
    database.scrub()
    return done
