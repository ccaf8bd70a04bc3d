"""The plugins in a forked child, and at the end of the process."""

from host_checks import run_python, sample
from interfaces import onnx_model

MODEL = onnx_model("sum", sample((1, 1))).hex()


def test_a_data_loader_s_workers_after_use():
    program = """
        import sys, numpy as np, onnxruntime, torch, treefold.onnxruntime, treefold.torch

        treefold.torch.enable(strict=True)
        treefold.set_num_threads(3)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        treefold.onnxruntime.enable(options)
        session = onnxruntime.InferenceSession(bytes.fromhex(sys.argv[1]), options)
        rows = torch.randn(4, 1, 2**20, generator=torch.manual_seed(0))

        def sums(row):
            treefold.reset_stats()
            found = [row.sum(), treefold.sum(row), *session.run(None, {"input0": row.numpy()})]
            assert treefold.stats()["served"] == {"sum": 3}
            return [total.item() for total in found]

        expected = list(map(sums, rows))
        loader = torch.utils.data.DataLoader(
            rows, None, collate_fn=sums, num_workers=2, multiprocessing_context="fork", timeout=120
        )
        print([list(loader) == expected for epoch in range(2)], list(map(sums, rows)) == expected)
    """
    result = run_python(program, MODEL)
    assert (result.stdout, result.returncode) == ("[True, True] True\n", 0), result.stderr


def test_exit_with_every_plugin_on_and_threads_still_at_work():
    # Before Python 3.14, each host aborts if its call returns to a daemon thread during the exit,
    # with treefold or without. So the daemons' calls here do not end.
    program = """
        import atexit, os, sys, threading, time
        atexit.register(lambda: print("at exit", sums()))  # After every handler of the hosts'.
        import jax.numpy as jnp, numpy as np, onnxruntime, torch
        import treefold.jax, treefold.onnxruntime, treefold.torch

        treefold.torch.enable()
        treefold.jax.enable()
        providers = treefold.onnxruntime.providers()
        session = onnxruntime.InferenceSession(bytes.fromhex(sys.argv[1]), providers=providers)
        x = np.ones((1, 2**20), "float32")

        def sums():
            found = [torch.from_numpy(x).sum(), treefold.sum(x), *session.run(None, {"input0": x})]
            return {total.item() for total in found}

        def outlive_the_main_thread():
            threading.main_thread().join()
            treefold.reset_stats()
            print("late", sums(), jnp.sum(x).item(), treefold.stats()["served"])

        def never_return(reduce):
            torch.set_num_threads(1)
            os.nice(19)  # Of this thread alone.
            reduce(torch.ones(1024).expand(2**36, 1024))

        treefold.set_num_threads(1)
        sums()
        for reduce in (torch.sum, treefold.sum):
            daemon = threading.Thread(target=never_return, args=[reduce], daemon=True)
            daemon.start()
            while time.clock_gettime(time.pthread_getcpuclockid(daemon.ident)) < 0.02:
                time.sleep(0.01)
        threading.Thread(target=outlive_the_main_thread).start()
    """
    result = run_python(program, MODEL)
    assert (result.stderr, result.returncode) == ("", 0)
    assert result.stdout == "late {1048576.0} 1048576.0 {'sum': 4}\nat exit {1048576.0}\n"
