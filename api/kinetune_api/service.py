"""What one API process holds for as long as it runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from anyio import CapacityLimiter
from fastapi import Request
from sqlalchemy.orm import Session

from kinetune_api.rates import Rates
from kinetune_api.recent import RECHECK_S, Recent
from kinetune_api.upload_writer import UploadWriter
from kinetune_core.access import tokens
from kinetune_core.access.caller import Caller
from kinetune_core.audit.service import Reads
from kinetune_core.db.database import Database
from kinetune_core.jobs.broker import JobSender, make_celery
from kinetune_core.models import choice as personal_models
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.prediction_schemas import Serving
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person
from kinetune_core.periodic import every
from kinetune_core.settings import Settings
from kinetune_ml import Layout

#: A person, the version that they pin, if any, and the least support revision that will do.
Wanted = tuple[PersonRef, int | None, int]


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings, JobSender(make_celery(settings)))
        self.models = ModelCache(self.database, settings.cache_mb)
        # Reading takes several times a body's size in memory, so bodies take turns.
        self.readers, self.heavy_readers = CapacityLimiter(4), CapacityLimiter(1)
        self.rates, self.reads = Rates(settings), Reads(self.database)
        every(RECHECK_S, self.reads.flush)
        every(RECHECK_S, self.models.drop_removed)
        self.uploads = UploadWriter(self.database)
        self.callers: Recent[str, Caller] = Recent()
        self.layouts: Recent[str, Layout] = Recent()
        self.serving: Recent[Wanted, Serving] = Recent(lambda found: found.is_fresh, lambda wanted: wanted[0].names)
        every(RECHECK_S / 3, self._renew)

    def _renew(self) -> None:
        def valid(callers: dict[str, Caller]) -> list[str]:
            with self.database.read() as db:
                found = tokens.expiries(db, [each.token_id or "" for each in callers.values()])
            return [key for key, each in callers.items() if found.get(each.token_id or "", False) == each.expires_at]

        def current(chosen: dict[Wanted, Serving]) -> list[Wanted]:
            with self.database.read() as db:
                keys = set(personal_models.still_serving(db, [each.key for each in chosen.values()]))
            return [wanted for wanted, each in chosen.items() if each.key in keys]

        self.callers.renew(valid)
        self.serving.renew(current)
        # A cohort's layout never changes.
        self.layouts.renew(list)

    @staticmethod
    def of(request: Request) -> "Service":
        return request.app.state.service

    @contextmanager
    def reading(self, ref: PersonRef) -> Iterator[tuple[Session, Person]]:
        with self.database.read() as db:
            yield db, people.get(db, ref)

    @contextmanager
    def changing(self, ref: PersonRef) -> Iterator[tuple[Session, Person]]:
        """A transaction that holds the person's lock."""
        with self.database.write() as db:
            person = people.get(db, ref, lock=True)
            revision = person.support_revision
            yield db, person
        if person.support_revision != revision:
            self.serving.forget(ref.names)

    @contextmanager
    def removing(self) -> Iterator[Session]:
        """A transaction that may withdraw a version, and so change anyone's model."""
        with self.database.write() as db:
            yield db
        self.serving.forget()
