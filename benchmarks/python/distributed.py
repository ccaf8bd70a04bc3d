"""Races treefold.distributed against stock local reductions joined by all_reduce, over gloo.

torchrun --standalone --nproc-per-node 2 -m treefold.bench.distributed
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable

import torch
import torch.distributed as dist

import treefold
import treefold.distributed

Program = Callable[[torch.Tensor], torch.Tensor]


def _all_reduce(x: torch.Tensor, op: dist.ReduceOp.RedOpType = dist.ReduceOp.SUM) -> torch.Tensor:
    dist.all_reduce(x, op)
    return x


def _sum(x: torch.Tensor) -> torch.Tensor:
    return _all_reduce(x.sum(-1, keepdim=True))


def _max(x: torch.Tensor) -> torch.Tensor:
    return _all_reduce(x.amax(-1, keepdim=True), dist.ReduceOp.MAX)


def _logsumexp(x: torch.Tensor) -> torch.Tensor:
    peak = _max(x)
    return _sum((x - peak).exp_()).log_() + peak


def _softmax(x: torch.Tensor) -> torch.Tensor:
    terms = (x - _max(x)).exp_()
    return terms.div_(_sum(terms))


def _cross_entropy(x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """In two rounds: the labels' logits travel with the sums."""
    shifted = x - _max(x)
    local = labels - dist.get_rank() * x.shape[-1]
    clamped = local.clamp(0, x.shape[-1] - 1)
    picked = shifted.gather(-1, clamped[:, None])[:, 0] * (local == clamped)
    sums = _all_reduce(torch.stack([shifted.exp_().sum(-1), picked]))
    return sums[0].log() - sums[1]


def _race(programs: tuple[Program, ...], x: torch.Tensor, seconds: float) -> list[float]:
    """The median time of each on this rank. They take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in programs]
    deadline = time.perf_counter() + seconds
    while not times[0] or _all_reduce(torch.tensor(int(time.perf_counter() > deadline))) == 0:
        for program, samples in zip(programs, times, strict=True):
            program(x)
            for _ in range(5):
                start = time.perf_counter()
                program(x)
                samples.append(time.perf_counter() - start)
    return [statistics.median(samples) for samples in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=16)
    parser.add_argument("--vocabulary", type=int, default=128_256)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--seconds", type=float, default=2, help="for each op")
    options = parser.parse_args()

    dist.init_process_group("gloo")
    treefold.set_num_threads(torch.get_num_threads())
    words = options.vocabulary // dist.get_world_size()
    torch.manual_seed(0)
    labels = torch.randint(words * dist.get_world_size(), (options.tokens,))
    torch.manual_seed(dist.get_rank())
    x = torch.randn(options.tokens, words, dtype=getattr(torch, options.dtype))
    ours = treefold.distributed
    races: dict[str, tuple[Program, Program]] = {
        "sum": (_sum, ours.sum),
        "max": (_max, ours.max),
        "logsumexp": (_logsumexp, ours.logsumexp),
        "softmax": (_softmax, ours.softmax),
        "cross_entropy": (
            functools.partial(_cross_entropy, labels=labels),
            lambda x: ours.cross_entropy(x, labels, reduction="none"),
        ),
    }
    lines = [f"{'op':<14}{'stock, us':>12}{'treefold, us':>14}{'speed-up':>10}"]
    for name, programs in races.items():
        stock, mine = _race(programs, x, options.seconds)
        lines.append(f"{name:<14}{stock * 1e6:12.0f}{mine * 1e6:14.0f}{stock / mine:10.2f}")
    if dist.get_rank() == 0:
        print("\n".join(lines))
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
