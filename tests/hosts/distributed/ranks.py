"""Real processes in a gloo group on loopback. They are forked, so torch is imported only once."""

import datetime
import multiprocessing
import os
import tempfile
import time

import torch.distributed as dist

TIMEOUT = datetime.timedelta(seconds=120)


def _join(rank, world_size, store, program):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store, TIMEOUT, world_size, rank)
    program()
    dist.destroy_process_group()


def exit_codes(world_size, program):
    """Runs program() on every rank. One that hangs is killed, and has None."""
    with tempfile.TemporaryDirectory() as folder:
        fork = multiprocessing.get_context("fork")
        arguments = world_size, f"file://{folder}/store", program
        ranks = [fork.Process(target=_join, args=(i, *arguments)) for i in range(world_size)]
        for rank in ranks:
            rank.start()
        deadline = time.monotonic() + 2 * TIMEOUT.total_seconds()
        for rank in ranks:
            rank.join(deadline - time.monotonic())
        codes = [rank.exitcode for rank in ranks]
        for rank in ranks:
            rank.kill()
        return codes
