"""Meta-learning tasks: a support set to adapt on, and queries to compute the loss on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals.layout import Frozen

TaskStyle = Literal["personal", "person-aware", "pooled"]


@dataclass(frozen=True, eq=False)
class PersonTask:
    """Row numbers of a task's windows. Every query's activity is in the support."""

    support: Array
    queries: Array


class TaskOptions(Frozen):
    tasks: TaskStyle = "personal"
    shots: int = Field(default=5, ge=1, le=30, description="Ks: support windows of each activity in a task.")
    queries: int = Field(default=5, ge=1, le=100, description="Kq: the most queries of each activity in a task.")

    def sampler(self, people: Array, labels: Array, rng: np.random.Generator) -> "TaskSampler":
        return TaskSampler(people, labels, self.tasks, self.shots, self.queries, rng)


class TaskSampler:
    """Draws tasks from windows that are tagged with a person and an activity.

    - `personal`: support and queries are all one person's.
    - `person-aware`: the queries are one person's; each activity's support is from any one person.
    - `pooled`: people are ignored.
    """

    def __init__(
        self,
        people: Array,
        labels: Array,
        style: TaskStyle,
        shots: int,
        queries: int,
        rng: np.random.Generator,
    ) -> None:
        self._style, self._shots, self._queries, self._rng = style, shots, queries, rng
        owners = np.zeros_like(people) if style == "pooled" else people
        order = np.lexsort((labels, owners))
        breaks = np.flatnonzero(np.diff(owners[order]) | np.diff(labels[order])) + 1
        by_person: dict[int, dict[int, Array]] = {}
        self._by_activity: dict[int, list[Array]] = {}
        for rows in np.split(order, breaks):
            person, label = int(owners[rows[0]]), int(labels[rows[0]])
            by_person.setdefault(person, {})[label] = rows
            self._by_activity.setdefault(label, []).append(rows)
        # A task needs two activities, and a window to spare as a query.
        self._people = [own for own in by_person.values() if len(own) > 1 and max(map(len, own.values())) > 1]
        if not self._people:
            raise InputError(
                "too_little_data",
                "Training needs a person with two or more activities, one of them two windows long or more.",
            )

    def draw(self) -> PersonTask:
        """Return a task over all the activities of one random person."""
        support, queries = [], []
        for label, rows in self._people[self._rng.integers(len(self._people))].items():
            shuffled = self._rng.permutation(rows)
            shots = max(1, min(self._shots, len(rows) - 1))
            queries.append(shuffled[shots : shots + self._queries])
            if self._style == "person-aware":
                candidates = self._by_activity[label]
                if (other_rows := candidates[self._rng.integers(len(candidates))]) is not rows:
                    shuffled = self._rng.permutation(other_rows)
            support.append(shuffled[:shots])
        return PersonTask(np.concatenate(support), np.concatenate(queries))
