"""For test_audit.py. It prints the bits of all its results."""

import contextlib
import threading

import torch
from torch import nn
from torch.nn import functional

import treefold.torch


def show(*results):
    for result in results:
        print(result.detach().flatten().view(torch.uint8).numpy().tobytes().hex())


def train():
    model = nn.Sequential(nn.Conv1d(2, 4, 3), nn.GELU(), nn.RMSNorm(6), nn.LayerNorm(6))
    images = torch.randn(3, 2, 8, requires_grad=True)
    features = model(images)[None]
    attended = functional.scaled_dot_product_attention(features, features, features)
    logits = attended.reshape(3, -1) @ torch.randn(24, 5)
    loss = functional.cross_entropy(logits, torch.tensor([0, 1, 4]))
    loss.backward()
    show(loss, images.grad, nn.utils.clip_grad_norm_(model.parameters(), 1))


def exact(x):
    """None of these may be listed."""
    counts = torch.arange(32)
    show((x + x * x - x / x).relu().t().clone(), x.half() + x.half(), counts.cumsum(0) // 3)
    show(x.sum(), x.mean(0), x.var(), x.nanmean(), x.softmax(1), torch.linalg.vecdot(x, x))
    show(torch.vmap(torch.sum)(x), x.sort(stable=True).values, x.count_nonzero())


def varying(x):
    """Each of these is the script's only call of its op."""
    show(x.logcumsumexp(0), x.index_add(0, torch.tensor([0, 0, 1, 1]), x), x.norm(3), x.trace())
    show(x.sub(x, alpha=0.1), x.div(3), x.sinc(), torch.vmap(torch.tan)(x))
    show(nn.BatchNorm1d(8).eval()(x))
    with torch.profiler.record_function('a "label"\n'), torch.inference_mode():
        show(x.cosh())
    with contextlib.suppress(IndexError):
        x.softmax(5)
    thread = threading.Thread(target=lambda: show(x.erf()))
    thread.start()
    thread.join()
    loader = torch.utils.data.DataLoader(
        [x], collate_fn=lambda batch: batch[0].atan(), num_workers=1, multiprocessing_context="fork"
    )
    show(*loader)
    treefold.torch.disable()
    with treefold.torch.enabled():
        show(x.std())  # Served, so not listed.
    show(x.prod())
    treefold.torch.enable()


torch.manual_seed(0)
train()
exact(torch.randn(4, 8))
varying(torch.randn(4, 8))
# torch's trace would crash on this.
show(torch.randn(4, 8).to_sparse_csr().to_dense())
