"""Whole programs in plain PyTorch, which know nothing of treefold. The demo runs two of them."""

import math

import torch

Outputs = dict[str, torch.Tensor]


def log_kernel(sources: torch.Tensor, targets: torch.Tensor, regularisation: float) -> torch.Tensor:
    return torch.cdist(sources, targets).square() / -regularisation


def sinkhorn(kernels: torch.Tensor, iterations: int) -> Outputs:
    """Balances each of a batch of square log kernels. Returns the targets' log scalings."""
    log_mass = -math.log(kernels.shape[-1])
    v = torch.zeros_like(kernels[:, :1])
    for _ in range(iterations):
        u = log_mass - torch.logsumexp(kernels + v, dim=2, keepdim=True)
        v = log_mass - torch.logsumexp(kernels + u, dim=1, keepdim=True)
    # The plan is the same for any constant added to v and taken from u.
    return {"log scalings": v[:, 0] - v.mean(dim=2)}


def viterbi(emissions: torch.Tensor, transitions: torch.Tensor) -> Outputs:
    """Decodes a linear-chain CRF. `emissions` is [sentences, words, tags]."""
    first, *rest = emissions.unbind(dim=1)
    scores, pointers = first, []
    for emission in rest:
        best, previous = (scores[:, :, None] + transitions).max(dim=1)
        scores = best + emission
        pointers.append(previous)
    score, last = scores.max(dim=1, keepdim=True)
    tags = [last]
    for previous in reversed(pointers):
        tags.append(previous.gather(1, tags[-1]))
    return {"scores": score, "tags": torch.cat(tags[::-1], dim=1)}


def k_means(points: torch.Tensor, clusters: int, iterations: int) -> Outputs:
    """Lloyd's algorithm, from the first few of [points, features]."""
    centres = points[:clusters]
    for _ in range(iterations):
        # Squared distances, less each point's own square, which does not change its choice.
        distances = torch.addmm(centres.square().sum(dim=1), points, centres.T, alpha=-2)
        nearest, labels = distances.min(dim=1)
        totals = torch.zeros_like(centres).index_add_(0, labels, points)
        centres = totals / labels.bincount(minlength=clusters).clamp(min=1)[:, None]
    return {"centres": centres, "inertia": nearest.sum() + points.square().sum()}


def calibrate(activations: torch.Tensor, momentum: float = 0.1) -> Outputs:
    """Each channel's 8-bit scale and offset, from its range in [batches, tokens, channels]."""
    first, *rest = activations
    low, high = first.amin(dim=0), first.amax(dim=0)
    for batch in rest:
        low.lerp_(batch.amin(dim=0), momentum)
        high.lerp_(batch.amax(dim=0), momentum)
    offsets = low.clamp(max=0)
    return {"scales": (high.clamp(min=0) - offsets) / 255, "offsets": offsets}


def image_statistics(images: torch.Tensor) -> Outputs:
    """What normalises and screens a data set of [images, colours, height, width]."""
    deviations, means = torch.std_mean(images, dim=(0, 2, 3))
    brightest, darkest = images.amax(dim=1), images.amin(dim=1)
    return {
        "channel means": means,
        "channel deviations": deviations,
        "ranges": brightest.amax(dim=(1, 2)) - darkest.amin(dim=(1, 2)),
        "chromas": (brightest - darkest).mean(dim=(1, 2)),
    }


def score_tokens(logits: torch.Tensor) -> Outputs:
    log_probabilities = torch.log_softmax(logits, dim=-1)
    entropies = -torch.softmax(logits, dim=-1).mul_(log_probabilities).sum(dim=-1)
    return {"log-probabilities": log_probabilities, "entropies": entropies}
