"""`run` turns the plugin on in each host, and in each process."""

from commands import command, script, section, served


def test_torch_is_served_in_every_process(tmp_path):
    text = """
        import multiprocessing, os, signal

        def work(op):
            import torch
            getattr(torch.ones(3), op)()

        def die():
            os.kill(os.getpid(), signal.SIGKILL)

        if __name__ == "__main__":
            work("sum")
            import torch
            torch.ones(3).norm(3)
            fork, spawn = map(multiprocessing.get_context, ["fork", "spawn"])
            for process in [
                fork.Process(target=work, args=["mean"]),
                spawn.Process(target=work, args=["prod"]),
                fork.Process(target=die),
            ]:
                process.start()
                process.join()
                print(process.exitcode)
    """
    result = command("run", script(tmp_path, text))
    assert (result.returncode, result.stdout) == (0, "0\n0\n-9\n")
    assert "treefold was on in torch.\nNot counted: 1 of its processes" in result.stderr
    assert served(result.stderr) == {"sum": 1, "mean": 1, "prod": 1}
    calls, reason = section(result.stderr, "Declined")["vector_norm"]
    assert calls == 1
    assert "ord 3" in reason
    assert "can still vary" not in result.stderr


def test_jax_is_served_and_can_still_be_configured(tmp_path):
    text = """
        import sys
        import treefold.jax  # Before the host, which it imports.
        import jax
        jax.config.update("jax_num_cpu_devices", 3)
        print(jax.numpy.ones(5).sum(), len(jax.devices("cpu")), "torch" in sys.modules)
    """
    result = command("run", "--audit", script(tmp_path, text))
    assert (result.returncode, result.stdout) == (0, "5.0 3 False\n")
    assert served(result.stderr) == {"sum": 1}
    assert "The audit does not cover jax." in result.stderr


def test_every_onnx_runtime_session_is_served(tmp_path):
    text = """
        import numpy, onnx, onnxruntime
        from onnxruntime import InferenceSession, SessionOptions

        model = onnx.parser.parse_model('''
            <ir_version: 9, opset_import: ["": 17]>
            graph (float[2, 3] x) => (float[2, 3] y) { y = Softmax(x) }
        ''').SerializeToString()
        CPU = "CPUExecutionProvider"
        saving = SessionOptions()
        saving.optimized_model_filepath = "saved.onnx"
        import treefold.onnxruntime
        enabled = SessionOptions()
        treefold.onnxruntime.enable(enabled)
        sessions = [
            InferenceSession(model, enabled),
            InferenceSession(model),
            InferenceSession(model, providers=[CPU]),
            InferenceSession(model, None, [(CPU, {})]),
            InferenceSession(model, providers=[CPU], provider_options=[{}]),
            InferenceSession(model, providers=onnxruntime.get_available_providers()),
            InferenceSession(model, saving),
            InferenceSession(model, saving),
            InferenceSession(model),
        ]
        sessions[-1].set_providers([CPU])
        for session in sessions:
            session.run(None, {"x": numpy.ones((2, 3), "float32")})
        print(len(sessions))
    """
    result = command("run", script(tmp_path, text), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert served(result.stderr) == {"softmax": int(result.stdout)}
    assert "treefold was on in onnxruntime." in result.stderr
    assert "AddConfigEntry" not in result.stderr
    assert (tmp_path / "saved.onnx").exists()


def test_whole_model_and_strict_reach_the_torch_plugin(tmp_path):
    path = script(tmp_path, "import torch; torch.ones(3).exp().norm(3)")
    result = command("run", "--whole-model", "--strict", path)
    assert served(result.stderr) == {"exp": 1}
    assert result.returncode == 1
    assert "RuntimeError: treefold is strict" in result.stderr
