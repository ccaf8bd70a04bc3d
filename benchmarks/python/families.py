"""The families of shapes that cases are drawn from."""

import dataclasses
import math
import random

# 256 MiB in a 16-bit type: five times an H100's L2 cache.
GPU_ELEMENTS = 1 << 27


@dataclasses.dataclass(frozen=True)
class Family:
    sizes: tuple[tuple[int, ...], ...]  # The least and greatest of each axis, and perhaps a step.
    axes: tuple[int, ...]
    grows_on_gpu: bool = True


SHAPES = {
    "tiny": Family(((2, 8), (8, 40)), (1,), grows_on_gpu=False),
    "vector": Family(((90_000, 200_000),), (0,)),
    "rows": Family(((150, 400), (500, 1100)), (1,)),
    "columns": Family(((150, 400), (500, 1100)), (0,)),
    "vocabulary": Family(((4, 24), (30_000, 160_000)), (1,)),
    "short-rows": Family(((3000, 6000), (17, 100)), (1,)),
    "very-short-rows": Family(((40_000, 80_000), (2, 12)), (1,)),
    "narrow-columns": Family(((40_000, 80_000), (2, 12)), (0,)),
    "middle-axis": Family(((8, 24), (60, 140), (100, 400)), (1,)),
    "channel-statistics": Family(((8, 24), (24, 70), (13, 30), (13, 30)), (0, 2, 3)),
    "large-rows": Family(((5000, 7000), (3000, 4500)), (1,)),
    "large-columns": Family(((5000, 7000), (3000, 4500)), (0,)),
}

# What the layers of models see.
_MODEL_SHAPES = {
    "hidden": Family(((256, 1024), (512, 1280, 128)), (1,)),
    "wide-hidden": Family(((64, 256), (2048, 8192, 1024)), (1,)),
    "decoding": Family(((1, 8), (2048, 8192, 1024)), (1,), grows_on_gpu=False),
    "heads": Family(((4000, 16_000), (64, 128, 32)), (1,)),
    "attention": Family(((12, 48), (100, 260), (100, 260)), (2,)),
    "early-maps": Family(((4, 16), (32, 96, 32), (48, 64, 8), (48, 64, 8)), (0, 2, 3)),
    "late-maps": Family(((8, 32), (256, 512, 128), (7, 14), (7, 14)), (0, 2, 3)),
    "pixels": Family(((2, 8), (10, 30), (64, 128, 16), (64, 128, 16)), (1,)),
}

# The inputs of whole programs.
_PROGRAM_SHAPES = {
    "point-clouds": Family(((1, 4), (300, 800), (3, 3)), (2,), grows_on_gpu=False),
    "sentences": Family(((16, 64), (40, 120), (17, 75)), (2,), grows_on_gpu=False),
    "points": Family(((20_000, 60_000), (8, 64)), (1,), grows_on_gpu=False),
    "activations": Family(((8, 16), (256, 1024), (512, 1280, 128)), (1,)),
    "images": Family(((16, 48), (3, 3), (160, 320), (160, 320)), (0, 2, 3)),
    "tokens": Family(((16, 64), (30_000, 160_000)), (1,)),
}
FAMILIES = SHAPES | _MODEL_SHAPES | _PROGRAM_SHAPES

# Each has ten times the first axis of another family. They belong to no grid.
TENFOLD = {"huge-rows": "large-rows", "huge-columns": "large-columns"}

HIDDEN = ("hidden", "wide-hidden", "decoding", "heads")
IMAGES = ("early-maps", "late-maps")
ELEMENTWISE = ("tiny", "rows", "hidden", "channel-statistics", "large-rows")
# The classes lie along axis 1.
CLASSES = ("tiny", "vocabulary", "rows", "short-rows", "very-short-rows", "pixels")


@dataclasses.dataclass(frozen=True)
class Sweep:
    """Matrices of `GPU_ELEMENTS`, for bandwidth. An odd width misaligns the rows."""

    widths: tuple[int, ...]
    axes: tuple[int, ...]


SWEEPS = {
    "row-sweep": Sweep((1024, 1531, 2048, 4096, 5003, 8192, 16_384, 20_011, 32_767, 32_768), (1,)),
    "column-sweep": Sweep((1024, 5003, 32_768), (0,)),
}


def draw_shapes(name: str, seed: int, gpu_sizes: bool) -> list[tuple[int, ...]]:
    if name in SWEEPS:
        return [(math.ceil(GPU_ELEMENTS / width), width) for width in SWEEPS[name].widths]
    if name in TENFOLD:
        return [(10 * first, *rest) for first, *rest in draw_shapes(TENFOLD[name], seed, gpu_sizes)]
    family = FAMILIES[name]
    # Seeded by name, so that a family has the same shape whichever others are chosen.
    generator = random.Random(f"{name} {seed}")
    first, *rest = (
        generator.randrange(least, most + 1, *step) for least, most, *step in family.sizes
    )
    if gpu_sizes and family.grows_on_gpu:
        first *= math.ceil(GPU_ELEMENTS / (first * math.prod(rest)))
    return [(first, *rest)]
