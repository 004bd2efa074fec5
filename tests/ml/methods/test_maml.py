"""The fast form against the plain autograd loop."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import kinetune_ml as ml
from kinetune_ml.methods.maml import model as maml
from kinetune_ml.methods.maml.state import MamlPopulation
from kinetune_ml.methods.networks.inputs import ImageTable
from kinetune_ml.methods.networks.tasks import PersonTask, TaskSampler
from tests.support import plain_maml
from tests.support.people import made_up_population

POPULATION = made_up_population(activities=4)


@pytest.mark.parametrize("steps", [0, 1, 5])
def test_the_meta_gradient_equals_the_plain_loops(steps):
    rng, table = np.random.default_rng(steps), ImageTable.of(POPULATION)
    table = replace(table, images=table.images.double())
    sampler = TaskSampler(table.people, table.labels, "personal", 5, 5, rng)
    tasks = [sampler.draw() for _ in range(5)]
    # Tasks of other sizes too: unequal shots, and an activity that the person does not do.
    tasks += [PersonTask(task.support[2:15], task.queries[:12]) for task in tasks[:2]]
    parameters = [
        part + 0.1 * torch.from_numpy(rng.normal(size=part.shape)).to(part)
        for part in maml.initial_parameters(table, maml.MamlOptions(hidden=48), rng)
    ]
    options = maml.MamlOptions(inner_steps=steps)
    fast = maml.mean_gradient(parameters, table, tasks, options)
    for own, plain in zip(fast, plain_maml.mean_gradient(parameters, table, tasks, options), strict=True):
        assert plain.abs().max() > 1e-6
        torch.testing.assert_close(own, plain, rtol=1e-7, atol=1e-9)


def test_adapted_predictions_equal_the_plain_loops():
    model = ml.train(POPULATION.without(["0"]), "maml", hidden=64, epochs=2, calibrate=False)
    own = POPULATION.load("0")
    support = own[np.r_[0:5, 13:16, 39:43]]
    # Blends of two activities, so that the probabilities are not all near 0 or 1.
    queries = (own.values[:13] + own.values[13:26]) / 2
    fast = model.personalise(support).predict_windows(queries)

    trained = MamlPopulation.from_weights(model.weights)

    def inputs(windows):
        return torch.from_numpy(trained.preprocessing.images(windows, model.layout)).flatten(1)

    parameters = trained.parameters.as_list()
    labels = torch.from_numpy(support.labels(model.activities))
    loss_of = plain_maml.balanced_loss(labels, labels, parameters[-1])
    adapted = plain_maml.adapted(parameters, inputs(support.values), loss_of, 0.4, 10)
    logits = plain_maml.query_logits(adapted, inputs(support.values), inputs(queries))[:, labels.unique()]
    np.testing.assert_allclose(fast.probabilities, logits.softmax(1).detach(), atol=1e-3)
    assert fast.probabilities.max(axis=1).min() < 0.99
