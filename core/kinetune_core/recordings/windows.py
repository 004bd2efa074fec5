"""Windows, cut from stored recordings on demand."""

from sqlalchemy import Select
from sqlalchemy.orm import Session, selectinload

import kinetune_ml as ml
from kinetune_core.db.paging import Page
from kinetune_core.recordings.schemas import WindowFilter, WindowView
from kinetune_core.recordings.table import Recording

_MAX_PAGE_VALUES = 2_000_000


def labelled(db: Session, query: Select[Recording]) -> dict[str, ml.Recording]:
    """Return one person's labelled recordings by id, in the order they were stored, as the library takes them."""
    rows = db.scalars(query.options(selectinload(Recording.chunks)).order_by(Recording.key))
    return {row.id: ml.Recording(str(row.person_key), row.activity, row.signal()) for row in rows if row.activity}


def page(db: Session, query: Select[Recording], layout: ml.Layout, request: WindowFilter) -> Page[WindowView]:
    """Return one page of windows. The cursor is a recording's key and the number of a window in it."""
    first_key, first_window = map(int, (request.cursor or "0.0").split("."))
    limit = request.limit
    if request.samples:
        limit = min(limit, _MAX_PAGE_VALUES // (layout.window_samples * layout.sensor.width))
    items: list[WindowView] = []
    for recording in db.scalars(
        query.where(Recording.key >= first_key, Recording.windows > 0, ~Recording.signal_removed)
        .order_by(Recording.key)
        .limit(limit + 1)
    ):
        windows = ml.cut_windows(recording.signal(), layout)
        for index in range(first_window if recording.key == first_key else 0, len(windows)):
            if len(items) == limit:
                return Page(items=items, next=f"{recording.key}.{index}")
            start_s = float(windows.start_s[index])
            view = {
                "recording": recording.id,
                "purpose": recording.purpose,
                "activity": recording.activity,
                "start_s": round(start_s, 3),
                "end_s": round(start_s + layout.window_s, 3),
                "samples": windows[index : index + 1][0].tolist() if request.samples else None,
            }
            items.append(WindowView.model_validate(view))
    return Page(items=items, next=None)
