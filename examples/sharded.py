"""Scores tokens over a sharded vocabulary, and sums gradients over a sharded batch.

    torchrun --standalone --nproc-per-node 3 examples/sharded.py

treefold's fingerprint is the same for any number of ranks. Stock's is not.
"""

import hashlib

import torch
import torch.distributed as dist

import treefold.distributed

TOKENS, WORDS = 8, 50_257
SAMPLES, FEATURES = 100, 512


def my_shard(whole: torch.Tensor, axis: int) -> torch.Tensor:
    """A real job would never hold the whole."""
    return whole.tensor_split(dist.get_world_size(), axis)[dist.get_rank()]


def stock_reduce(x: torch.Tensor, op: dist.ReduceOp.RedOpType = dist.ReduceOp.SUM) -> torch.Tensor:
    dist.all_reduce(x, op)
    return x


def stock_logsumexp(logits: torch.Tensor) -> torch.Tensor:
    peak = stock_reduce(logits.amax(-1), dist.ReduceOp.MAX)
    return stock_reduce((logits - peak[:, None]).exp().sum(-1)).log() + peak


def fingerprint(*tensors: torch.Tensor) -> str:
    return hashlib.sha256(b"".join(x.numpy().tobytes() for x in tensors)).hexdigest()[:16]


def main() -> None:
    dist.init_process_group("gloo")
    torch.manual_seed(0)

    logits = my_shard(4 * torch.randn(TOKENS, WORDS), axis=1)
    labels = torch.randint(WORDS, (TOKENS,))
    scores = (
        treefold.distributed.cross_entropy(logits, labels, reduction="none"),
        treefold.distributed.logsumexp(logits),
        treefold.distributed.argmax(logits),
    )

    # Of each sample's squared error under a linear model.
    weights = torch.randn(FEATURES)
    inputs = my_shard(torch.randn(SAMPLES, FEATURES), axis=0)
    targets = my_shard(torch.randn(SAMPLES), axis=0)
    gradients = 2 * (treefold.vecdot(inputs, weights) - targets)[:, None] * inputs
    gradient = treefold.distributed.sum(gradients, axis=0)

    stock = fingerprint(stock_logsumexp(logits), stock_reduce(gradients.sum(0)))
    if dist.get_rank() == 0:
        print(f"ranks     {dist.get_world_size()}")
        print(f"treefold  {fingerprint(*scores, gradient)}")
        print(f"stock     {stock}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
