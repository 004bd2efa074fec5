"""The fast forms of the meta-learning methods against their plain forms, at the paper's sizes.

python -m benchmarks.meta_learning
"""

import numpy as np
import torch

from benchmarks.timing import race, show, show_machine
from kinetune_ml.methods import maml
from kinetune_ml.networks.inputs import ImageTable
from kinetune_ml.tasks import TaskSampler
from tests.support import plain_maml
from tests.support.people import made_up_population

POPULATION = made_up_population(people=29, activities=7, seconds=63, rate_hz=100)


def meta_step():
    rng, options = np.random.default_rng(0), maml.MamlOptions()
    table = ImageTable.of(POPULATION)
    sampler = TaskSampler(table.people, table.labels, options.tasks, options.shots, options.queries, rng)
    tasks = [sampler.draw() for _ in range(options.tasks_per_epoch)]

    def stepper(mean_gradient):
        parameters = maml.initial_parameters(table, options.hidden, rng)
        optimiser = torch.optim.Adam(parameters, options.learning_rate, fused=True)

        def step():
            for part, slope in zip(parameters, mean_gradient(parameters, table, tasks, options), strict=True):
                part.grad = slope
            optimiser.step()
            parameters[-1].cpu()  # Waits for a GPU.

        return step

    rivals = {"kinetune": stepper(maml.mean_gradient), "autograd loop": stepper(plain_maml.mean_gradient)}
    show("MAML meta-step: 32 tasks, 7 activities, 5 + 5 windows, 900 x 1200", race(rivals))


if __name__ == "__main__":
    show_machine()
    meta_step()
