"""Calls on DTensors: on the local tensors, over the mesh dimension that shards the axis."""

from collections.abc import Sequence

import torch
from torch.distributed import ProcessGroup
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Placement, Replicate, Shard

from treefold._libraries.base import Request
from treefold._ops.second_steps import reduce_losses
from treefold._types import Array
from treefold.distributed import _call
from treefold.distributed._channel import channel_of


def _replicated(x: torch.Tensor, mesh: DeviceMesh) -> DTensor:
    return DTensor.from_local(x, mesh, [Replicate()] * mesh.ndim)


def _mesh_dimension(x: DTensor, axis: int) -> int:
    found = [i for i, placement in enumerate(x.placements) if placement == Shard(axis)]
    if len(found) != 1 or any(type(each) not in (Shard, Replicate) for each in x.placements):
        raise ValueError(
            f"a DTensor must have Shard({axis}) on one mesh dimension, and only Shard or "
            f"Replicate on the others, not {x.placements}"
        )
    return found[0]


def _row_placements(x: DTensor, axis: int, keepdims: bool) -> list[Placement]:
    """Of a tensor with one number for each row."""

    def place(placement: Placement) -> Placement:
        if not isinstance(placement, Shard) or placement.dim == axis:
            return Replicate()
        return Shard(placement.dim - (placement.dim > axis and not keepdims))

    return [place(placement) for placement in x.placements]


def _local(labels: Array, x: DTensor, placements: Sequence[Placement]) -> torch.Tensor:
    """Plain labels are those of the whole tensor."""
    if not isinstance(labels, DTensor):
        labels = _replicated(torch.as_tensor(labels, device=x.device), x.device_mesh)
    local: torch.Tensor = labels.redistribute(placements=placements).to_local()
    return local


def call(request: Request, group: ProcessGroup | None, x: DTensor, *labels: Array) -> DTensor:
    mesh = x.device_mesh
    try:
        if group is not None:
            raise ValueError("a DTensor brings its own group")
        axis = _call.checked_axis(request.axis, x)
        group = mesh.get_group(_mesh_dimension(x, axis))
        placements = _row_placements(x, axis, request.keepdims)
        local_labels = [_local(each, x, placements) for each in labels]
    except Exception as error:
        if mesh.ndim > 1:  # It is unknown in which of the mesh's groups the others wait.
            raise
        channel_of(mesh.get_group()).refuse(x, error)
    result = _call.call(request, group, x.to_local(), *local_labels)
    shape = list(x.shape)
    if request.op.writes_elements:
        placements = list(x.placements)
    else:
        shape[axis : axis + 1] = [1] if request.keepdims else []
    strides = torch.empty(shape, device="meta").stride()
    return DTensor.from_local(result, mesh, placements, shape=torch.Size(shape), stride=strides)


def reduce_all_losses(losses: DTensor, labels: Array, reduction: str, ignore_index: int) -> DTensor:
    """Over the whole batch, which another mesh dimension may shard."""
    if reduction == "none":
        return losses
    labels = labels.full_tensor() if isinstance(labels, DTensor) else labels
    loss = reduce_losses(losses.full_tensor(), labels, reduction, ignore_index)
    return _replicated(loss, losses.device_mesh)
