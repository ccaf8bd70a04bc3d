"""With the plugin on, torch's own samples behave as on stock, and are as accurate or more so.

This runs a seeded selection. TREEFOLD_TEST_EVERYTHING=1 runs every entry that reaches treefold, in
every dtype, context and mode.
"""

import dataclasses
import functools
import os
import random
import warnings

import pytest
import torch
from contexts import CONTEXTS, eager, inference
from outcomes import reach
from programs import ENTRIES, programs_of
from verdicts import harms

import treefold.torch

pytestmark = pytest.mark.filterwarnings("ignore")  # Many samples use what torch deprecates.

EVERYTHING = os.environ.get("TREEFOLD_TEST_EVERYTHING") == "1"
DTYPES = ["float32", "bfloat16", "float16"]
# torch builds these from other operators, or their gradients from saved results. That is where a
# plugin most easily goes wrong, so the selection always has them.
DELICATE = [
    "linalg.vecdot",
    "logsumexp",
    "nanmean",
    "nn.BatchNorm2d",
    "nn.CrossEntropyLoss",
    "nn.GroupNorm",
    "nn.LayerNorm",
    "nn.RMSNorm",
]
# For whole-model mode: one of each way in which its kernels are reached.
ELEMENTWISE = ["add", "div.no_rounding_mode", "nn.GELU", "nn.functional.logsigmoid", "pow"]


def pick(items, count, *seed):
    return random.Random(repr(seed)).sample(items, min(count, len(items)))


@functools.cache
def reaching_samples(entry, dtype, whole_model):
    """The numbers of those that reach treefold at all, and of those whose forward pass does."""
    with warnings.catch_warnings(action="ignore"):
        programs = programs_of(entry, "cpu", getattr(torch, dtype))
        with treefold.torch.enabled(whole_model=whole_model):
            stages = [reach(eager(program)) or reach(inference(program)) for program in programs]
    return (
        [number for number, stage in enumerate(stages) if stage],
        [number for number, stage in enumerate(stages) if stage == "forward"],
    )


def samples_for(entry, dtype, context, whole_model):
    anywhere, forward = reaching_samples(entry, dtype, whole_model)
    if CONTEXTS[context].traces:
        return pick(forward, 1, entry, dtype, context)
    return anywhere if EVERYTHING else pick(anywhere, 4, entry, dtype, context)


def cases(whole_model):
    if EVERYTHING:
        pairs = traced = [(entry, dtype) for entry in ENTRIES for dtype in DTYPES]
    elif whole_model:
        traced = [("pow", "bfloat16")]
        pairs = [
            (entry, *pick(DTYPES, 1, entry))
            for entry in [*ELEMENTWISE, *pick(ENTRIES, 20, "whole")]
        ]
        pairs = sorted({*pairs, *traced})
    else:
        pairs = [(entry, dtype) for entry in DELICATE for dtype in DTYPES]
        others = [(entry, *pick(DTYPES, 1, entry)) for entry in pick(ENTRIES, 200)]
        traced = [(entry, "bfloat16") for entry in DELICATE] + others[:30]
        pairs = sorted({*pairs, *others})
    return [
        (entry, dtype, name, whole_model)
        for entry, dtype in pairs
        for name, context in CONTEXTS.items()
        if samples_for(entry, dtype, name, whole_model)
        and (not context.traces or (entry, dtype) in traced)
    ]


kept_programs = functools.lru_cache(maxsize=1)(programs_of)


@pytest.mark.parametrize(("entry", "dtype", "context", "whole_model"), cases(False) + cases(True))
def test_the_plugin_does_no_harm(entry, dtype, context, whole_model, device):
    programs = kept_programs(entry, device, getattr(torch, dtype))
    chosen = [programs[number] for number in samples_for(entry, dtype, context, whole_model)]
    found = harms(dataclasses.replace(CONTEXTS[context], whole_model=whole_model), chosen)
    assert not found, f"{len(found)} of {len(chosen)} samples:\n" + "\n".join(found[:3])
