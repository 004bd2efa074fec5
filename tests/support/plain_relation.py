"""The relation network as the paper draws it: every query stacked with every activity, then convolved."""

import torch
from torch.nn import functional


def scores(network, support_images, labels, query_images):
    embedded = network.encoder(torch.cat([support_images, query_images])).permute(0, 3, 1, 2)
    support, queries = embedded.split([len(support_images), len(query_images)])
    means = torch.stack([support[labels == label].mean(0) for label in labels.unique()])
    pairs = torch.cat([means.repeat(len(queries), 1, 1, 1), queries.repeat_interleave(len(means), 0)], dim=1)
    kernel = torch.cat([network.of_support.weight, network.of_query.weight], dim=1)[:, :, None, None]
    norm = network.norm
    statistics = (None, None) if network.training else (norm.running_mean, norm.running_var)
    maps = functional.conv2d(pairs, kernel, padding=1)
    maps = functional.batch_norm(maps, *statistics, norm.weight, norm.bias, training=network.training)
    features = functional.max_pool2d(maps.relu_(), 2).permute(0, 2, 3, 1).flatten(1)
    return network.output(network.hidden(features).relu()).view(len(queries), -1)
