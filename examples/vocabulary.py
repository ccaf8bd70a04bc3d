"""Logits over a large vocabulary."""

import torch

WORDS = 150_000


def draw_logits(tokens: int) -> torch.Tensor:
    """Stands in for a language model's output: Zipf's law, with seeded noise for the context."""
    zipf = -torch.arange(1, WORDS + 1).log()
    return zipf + 2 * torch.randn(tokens, WORDS, generator=torch.Generator().manual_seed(0))
