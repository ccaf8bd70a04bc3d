"""Runs programs in a context, on stock and with the plugin."""

import concurrent.futures
import contextlib
import dataclasses
import functools

import torch

import treefold.torch


def _advance(run):
    """To its yield, which gives None; or to its results, or its error."""
    torch.manual_seed(0)
    try:
        return next(run)
    except StopIteration as end:
        return end.value
    except Exception as error:
        return error


@contextlib.contextmanager
def _other_thread():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(torch.ones(1).sum).result()
        yield


def with_plugin(context, programs):
    """Each program's results, or its error. They share each switch, which takes milliseconds."""
    runs = list(map(context.run, programs))
    switch = {
        True: functools.partial(treefold.torch.enable, whole_model=context.whole_model),
        False: treefold.torch.disable,
    }
    try:
        switch[context.states[0]]()
        with _other_thread() if context.has_other_thread else contextlib.nullcontext():
            errors = list(map(_advance, runs))
            switch[context.states[1]]()
            return [error or _advance(run) for error, run in zip(errors, runs, strict=True)]
    finally:
        treefold.torch.disable()


def on_stock(context, programs):
    off = dataclasses.replace(context, states=(False, False), has_other_thread=False)
    return with_plugin(off, programs)


def reach(run):
    """Where a run calls a kernel of the plugin: "forward", only "backward", or None."""
    assert treefold.torch.is_enabled()
    for stage in ("forward", "backward"):
        treefold.reset_stats()
        _advance(run)
        if any(treefold.stats().values()):
            return stage
    return None
