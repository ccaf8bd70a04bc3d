"""Scoring tokens over a large vocabulary, in plain PyTorch."""

import torch

WORDS = 150_000


def draw_logits(tokens: int) -> torch.Tensor:
    """Stands in for a language model's output: Zipf's law, with seeded noise for the context."""
    zipf = -torch.arange(1, WORDS + 1).log()
    return zipf + 2 * torch.randn(tokens, WORDS, generator=torch.Generator().manual_seed(0))


def score(logits: torch.Tensor) -> dict[str, torch.Tensor]:
    log_probabilities = torch.log_softmax(logits, dim=-1)
    entropies = -torch.softmax(logits, dim=-1).mul_(log_probabilities).sum(dim=-1)
    return {"log-probabilities": log_probabilities, "entropies": entropies}
