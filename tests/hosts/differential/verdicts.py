"""Decides whether the plugin harms a program."""

import math
import re

import torch
from outcomes import on_stock, with_plugin

# The widest bound in docs/numerics.md, for rows of up to 2^10, in float32's machine epsilons.
KERNEL_BOUND = 17
# One run's rounding errors are luck, so a close call is judged by stock's worst on this many nearby
# inputs. An equally accurate run would exceed that once in 14 times, so it may have twice as much.
NUM_NEIGHBORS = 12
# Far enough that every intermediate result rounds anew, even a probability near 1.
NEIGHBOR_STEP = 2**-6
# Valid calls that stock fails, and the plugin need not.
STOCK_S_GAPS = re.compile(
    "not implemented for '"  # A dtype that has no kernel.
    "|expected scalar type .* but found Float"  # Layer norm's gradient, for a float32 bias alone.
)


def harms(context, programs):
    """A line of text for each program that the plugin harms."""
    outcomes = zip(
        programs, on_stock(context, programs), with_plugin(context, programs), strict=True
    )
    found = []
    for program, stock, ours in outcomes:
        harm = _other_behavior(stock, ours) or _more_error(context, program, stock, ours)
        if harm:
            found.append(f"{harm}\n    for {program.label}")
    return found


def _other_behavior(stock, ours):
    if isinstance(stock, Exception):
        if type(ours) is type(stock) or STOCK_S_GAPS.search(str(stock)):
            return None
        return f"stock raises {stock!r}, and the plugin gives {ours!r:.300}"
    if isinstance(ours, Exception):
        return f"only the plugin raises {ours!r}"
    expected, actual = list(map(_form, stock)), list(map(_form, ours))
    return None if actual == expected else f"stock gives {expected}, and the plugin {actual}"


def _form(result):
    """All but a tensor's values."""
    if not isinstance(result, torch.Tensor):
        return result
    return result.dtype, result.layout, tuple(result.shape), result.requires_grad


def _more_error(context, program, stock, ours):
    if isinstance(stock, Exception):
        return None
    if context.is_second_order:
        ours = list(map(_without_undefined, ours, stock))
    doubts = [i for i, result in enumerate(stock) if not _is_within_rounding(ours[i], result)]
    if not doubts:
        return None
    for widest in (torch.float64, torch.float32):  # A few programs refuse float64.
        (exact,) = on_stock(context, [program.widened(widest)])
        if not isinstance(exact, Exception):
            break
    else:
        return f"results {doubts} differ, and wider floats raise {exact!r}"
    doubts = [i for i in doubts if _distance(ours[i], exact[i]) > _distance(stock[i], exact[i])]
    if not doubts:
        return None

    neighbors = _neighbors(program, NEIGHBOR_STEP)
    wide = on_stock(context, [neighbor.widened(widest) for neighbor in neighbors])
    pairs = [(stock, exact), *zip(on_stock(context, neighbors), wide, strict=True)]
    pairs = [pair for pair in pairs if not any(isinstance(one, Exception) for one in pair)]
    # The kernels' bounds are relative to the terms that a result adds up, which may cancel. Their
    # size shows in the rounding noise of the wide program.
    noisy = on_stock(context, _neighbors(program.widened(widest), torch.finfo(widest).eps))
    noisy = [exact, *(results for results in noisy if not isinstance(results, Exception))]
    for i in doubts:
        stock_error = max(_distance(narrow[i], right[i]) for narrow, right in pairs)
        terms = max(_distance(results[i], exact[i]) for results in noisy) / torch.finfo(widest).eps
        kernels = KERNEL_BOUND * torch.finfo(torch.float32).eps * max(terms, _size(exact[i]))
        allowed = 2 * stock_error + _epsilon(ours[i]) * _size(exact[i]) + kernels
        if (error := _distance(ours[i], exact[i])) > allowed:
            return f"result {i} is off by {error:.3g}, and on stock by {stock_error:.3g} at worst"
    return None


def _without_undefined(ours, stock):
    """At a kink, such as a norm's at 0, stock's second derivative is NaN. Ours may be a number."""
    if not isinstance(stock, torch.Tensor) or not _epsilon(stock) or stock.layout != torch.strided:
        return ours
    return torch.where(stock.isnan(), stock, ours)


def _neighbors(program, step):
    """Copies whose inputs are each moved by `step` of their size, up, down or not at all."""
    generator = torch.Generator().manual_seed(0)

    def nudge(x):
        if not _epsilon(x) or x.layout != torch.strided:
            return x
        steps = torch.randint(-1, 2, x.shape, generator=generator).to(x.device)
        return x + x * (steps * step).to(x.dtype)

    return [program.map(nudge) for _ in range(NUM_NEIGHBORS)]


def _is_within_rounding(ours, stock):
    if not isinstance(stock, torch.Tensor):
        return True
    return _distance(ours, stock) <= _epsilon(stock) * _size(stock)


def _epsilon(x):
    return torch.finfo(x.dtype).eps if x.is_floating_point() or x.is_complex() else 0


def _values(x):
    x = x.detach().to_dense().cpu()
    return torch.view_as_real(x.cdouble().resolve_conj()) if x.is_complex() else x.double()


def _size(x):
    """The greatest finite magnitude."""
    return _values(x).nan_to_num(0, 0, 0).abs().max().item() if x.numel() else 0


def _distance(x, y):
    """Infinite where only one has a NaN."""
    if x.numel() == 0:
        return 0
    x, y = _values(x), _values(y)
    is_same = (x == y) | (x.isnan() & y.isnan())
    return (x - y).abs().nan_to_num(math.inf, math.inf).masked_fill(is_same, 0).max().item()
