import numpy as np
import pytest

from kinetune_ml.methods.networks.tasks import TaskSampler

PEOPLE, LABELS = np.repeat(np.arange(6), 36), np.tile(np.repeat(np.arange(3), 12), 6)


def draw(style):
    sampler = TaskSampler(PEOPLE, LABELS, style, shots=5, queries=4, rng=np.random.default_rng(0))
    return [sampler.draw() for _ in range(30)]


@pytest.mark.parametrize("style", ["personal", "person-aware", "pooled"])
def test_tasks_are_balanced_and_never_query_their_support(style):
    for task in draw(style):
        assert np.bincount(LABELS[task.support]).tolist() == [5, 5, 5]
        assert np.bincount(LABELS[task.queries]).tolist() == [4, 4, 4]
        assert not set(task.support) & set(task.queries)


@pytest.mark.parametrize(
    ("style", "expected"),
    [("personal", (True, True, True)), ("person-aware", (False, True, True)), ("pooled", (False, False, False))],
)
def test_the_style_says_what_comes_from_one_person(style, expected):
    def one_person_each(groups):
        return all(len(set(PEOPLE[rows])) == 1 for rows in groups)

    tasks = draw(style)
    whole = one_person_each(np.concatenate([task.support, task.queries]) for task in tasks)
    activities = one_person_each(rows for task in tasks for rows in task.support.reshape(3, 5))
    assert (whole, activities, one_person_each(task.queries for task in tasks)) == expected
