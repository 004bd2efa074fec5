"""The fast form against the plain one."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import kinetune_ml as ml
from kinetune_ml.methods.relation import RelationNetwork, RelationOptions
from tests.support import plain_relation
from tests.support.people import made_up_population


@pytest.mark.parametrize("encoder", ["conv", "dense"])
@pytest.mark.parametrize("image", [(5, 30), (20, 12), (1, 9)])
def test_training_gradients_equal_the_plain_forms(encoder, image):
    torch.manual_seed(0)
    network = RelationNetwork(RelationOptions(encoder=encoder, hidden=16), image).double()
    torch.nn.init.normal_(network.norm.bias)
    torch.nn.init.normal_(network.norm.weight)
    images, labels = torch.randn(11, *image).double(), torch.tensor([0, 0, 0, 1, 2, 2])
    members = functional.one_hot(labels).T.double()
    support, queries = network.encoder(images).split([6, 5])
    fast = network.compare(queries, network.summarise(support, members / members.sum(1, keepdim=True)))
    plain = plain_relation.scores(network, images[:6], labels, images[6:])
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.square().sum(), list(network.parameters())) for each in (fast, plain))
    )


def test_predictions_equal_the_plain_forms():
    population = made_up_population()
    model, own = ml.train(population.without(["0"]), "relation", epochs=3, calibrate=False), population.load("0")
    support = own[np.r_[0:5, 13:16, 30:34]]
    labels = torch.from_numpy(support.labels(support.activities))
    plain = plain_relation.scores(model.network, model.images(support.values), labels, model.images(own.values))
    fast = model.personalise(support).predict_windows(own.values)
    np.testing.assert_allclose(fast.probabilities, plain.softmax(1), atol=1e-5)
