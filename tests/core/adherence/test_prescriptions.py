from datetime import timedelta

import pytest
from sqlalchemy import update

from kinetune_core.adherence.table import Prescription
from kinetune_core.db.columns import now
from kinetune_core.errors import Conflict
from tests.support.in_process import days_ago


def test_a_prescription_cannot_be_replaced_for_days_that_have_passed(cohort):
    ann, backdated = cohort.admit("ann"), {"seconds": 9, "starts_on": days_ago(9).date()}
    cohort.prescribe(ann, "row", **backdated)
    cohort.execute(update(Prescription).values(created_at=now() - timedelta(days=2)))
    with pytest.raises(Conflict, match="past days"):
        cohort.prescribe(ann, "row", **backdated)
