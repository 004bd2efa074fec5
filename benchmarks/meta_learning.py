"""The fast forms of the meta-learning methods against their plain forms, at the paper's sizes.

python -m benchmarks.meta_learning
"""

import numpy as np
import torch

import kinetune_ml as ml
from benchmarks.timing import race, show, show_machine
from kinetune_ml.methods.contract import Support
from kinetune_ml.methods.maml import model as maml
from kinetune_ml.methods.maml.state import MamlPopulation
from kinetune_ml.methods.networks.inputs import ImageTable
from tests.support import plain_maml, plain_relation
from tests.support.people import made_up_population

POPULATION = made_up_population(people=29, activities=7, seconds=63, rate_hz=100)
SUPPORT = POPULATION.load("0").thinned(5)
LABELS = torch.from_numpy(SUPPORT.labels(POPULATION.activities))
QUERY = POPULATION.load("0").values[1:2]


def meta_step():
    rng, options = np.random.default_rng(0), maml.MamlOptions()
    table = ImageTable.of(POPULATION)
    sampler = options.sampler(table.people, table.labels, rng)
    tasks = [sampler.draw() for _ in range(options.tasks_per_epoch)]

    def stepper(mean_gradient):
        parameters = maml.initial_parameters(table, options, rng)
        optimiser = torch.optim.Adam(parameters, options.learning_rate, fused=True)

        def step():
            for part, slope in zip(parameters, mean_gradient(parameters, table, tasks, options), strict=True):
                part.grad = slope
            optimiser.step()
            parameters[-1].cpu()  # Waits for a GPU.

        return step

    rivals = {"kinetune": stepper(maml.mean_gradient), "autograd loop": stepper(plain_maml.mean_gradient)}
    show("MAML meta-step: 32 tasks, 7 activities, 5 + 5 windows, 900 x 1200", race(rivals))


def enrolment():
    model = ml.train(POPULATION, "maml", epochs=2, calibrate=False)
    trained = MamlPopulation.from_weights(model.weights)
    parameters = trained.parameters.as_list()

    def plain():
        inputs = torch.from_numpy(trained.preprocessing.images(SUPPORT.values, model.layout)).flatten(1)
        loss_of = plain_maml.balanced_loss(LABELS, LABELS, parameters[-1])
        plain_maml.adapted(parameters, inputs, loss_of, model.options.inner_rate, model.options.enrolment_steps)

    # The first two do the same work. The public call also checks its input, and prepares to say "unknown".
    rivals = {
        "kinetune": lambda: model._personalise(Support(SUPPORT.values, LABELS.numpy(), SUPPORT.activities)),
        "autograd loop": plain,
        "kinetune, public call": lambda: model.adapt(SUPPORT),
    }
    show("MAML enrolment, from windows: 7 activities, K = 5, 10 steps", race(rivals, calls=20))


def relation_prediction():
    model = ml.train(POPULATION, "relation", epochs=5, calibrate=False)
    personal, support_images = model.adapt(SUPPORT), model.images(SUPPORT.values)

    @torch.inference_mode()
    def plain():
        return plain_relation.scores(model.network, support_images, LABELS, model.images(QUERY)).softmax(1)

    np.testing.assert_allclose(personal.predict_windows(QUERY).probabilities, plain(), atol=1e-5)
    rivals = {"kinetune": lambda: personal.predict_windows(QUERY), "re-encode and stack": plain}
    show("RN prediction of one window, with equal output: 7 activities, K = 5", race(rivals, calls=100))


if __name__ == "__main__":
    show_machine()
    meta_step()
    enrolment()
    relation_prediction()
