"""Colour transfer by optimal transport, in plain PyTorch: two photographs trade palettes."""

from pathlib import Path

import torch
from PIL import Image
from sklearn.datasets import load_sample_images

from treefold.bench.programs import log_kernel


def load_photographs() -> torch.Tensor:
    """[2, height, width, 3], from 0 to 1."""
    return torch.stack([torch.tensor(image) for image in load_sample_images().images]) / 255


def sample_palettes(photographs: torch.Tensor, colours: int) -> torch.Tensor:
    """[2, colours, 3]: pixels drawn from each photograph."""
    pixels = photographs.flatten(1, 2)
    order = torch.randperm(pixels.shape[1], generator=torch.Generator().manual_seed(0))
    return pixels[:, order[:colours]]


def recolour(
    photograph: torch.Tensor, palette: torch.Tensor, scalings: torch.Tensor, regularisation: float
) -> torch.Tensor:
    """Moves each pixel to the mean of the colours that the transport plan sends it to."""
    return torch.stack(
        [
            torch.softmax(log_kernel(line, palette, regularisation) + scalings, dim=1) @ palette
            for line in photograph
        ]
    )


def save_picture(columns: list[torch.Tensor], path: Path) -> None:
    """Each column is a batch of photographs."""
    sheet = torch.cat(columns, dim=2).flatten(0, 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((sheet * 255).round().clamp(0, 255).byte().numpy()).save(path)
