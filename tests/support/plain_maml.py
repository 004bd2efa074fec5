"""First-order MAML as a per-task autograd loop: the obvious form, written tightly."""

import torch
from torch.nn import functional


def hidden(parameters, inputs):
    return functional.linear(inputs, parameters[0], parameters[1]).relu_()


def support_logits(parameters, support):
    _, _, gain, shift, weight, bias = parameters
    normal = functional.batch_norm(hidden(parameters, support), None, None, gain, shift, training=True)
    return functional.linear(normal, weight, bias)


def query_logits(parameters, support, queries):
    _, _, gain, shift, weight, bias = parameters
    of_support, of_queries = hidden(parameters, torch.cat([support, queries])).split([len(support), len(queries)])
    mean = of_support.mean(0)
    scale = gain * ((of_support - mean).square().mean(0) + 1e-5).rsqrt()
    return functional.linear(torch.addcmul(shift, of_queries - mean, scale), weight, bias)


def adapted(parameters, support, loss_of, rate, steps):
    own = [part.detach().clone().requires_grad_() for part in parameters]
    for _ in range(steps):
        slopes = torch.autograd.grad(loss_of(support_logits(own, support)), own)
        with torch.no_grad():
            torch._foreach_add_(own, slopes, alpha=-rate)
    return own


def balanced_loss(labels, offered, like):
    """Cross-entropy over the offered activities, each of which counts the same."""
    counts = torch.bincount(labels, minlength=len(like)).to(like)
    weight = 1 / counts.clamp(min=1)
    mask = torch.full_like(like, -torch.inf).index_fill_(0, offered, 0)
    return lambda logits: functional.cross_entropy(logits + mask, labels, weight)


def mean_gradient(parameters, table, tasks, options):
    inputs = table.images.flatten(1)
    total = [torch.zeros_like(part) for part in parameters]
    for task in tasks:
        support, labels = inputs[task.support], table.labels_at(task.support)
        loss_of = balanced_loss(labels, labels, parameters[-1])
        own = adapted(parameters, support, loss_of, options.inner_rate, options.inner_steps)
        loss_of = balanced_loss(table.labels_at(task.queries), labels, parameters[-1])
        loss = loss_of(query_logits(own, support, inputs[task.queries]))
        torch._foreach_add_(total, torch.autograd.grad(loss, own), alpha=1 / len(tasks))
    return total
