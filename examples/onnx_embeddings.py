"""Embeds sentences with all-MiniLM-L6-v2 in ONNX Runtime, stock and then with treefold.

Needs onnx, onnxruntime, huggingface_hub and tokenizers. The first run downloads 90 MB.
"""

import argparse
import os
import time

# ONNX Runtime reads this as it is imported. It would report each session to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import numpy.typing as npt
import onnx
import onnx.parser
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import treefold
import treefold.onnxruntime

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "The ferry leaves the harbour at seven every morning.",
    "Each day a boat departs from the port early.",
    "Floating-point addition is not associative, so the order of a sum changes its last bits.",
    "Knead the dough until it is smooth, and let it rise for an hour.",
]

# The mean over the tokens that are not padding, scaled to length 1.
POOLING = """
pooling (float[b, s, 384] last_hidden_state, int64[b, s] attention_mask)
     => (float[b, 384] embedding) {
    kept = Cast <to = 1> (attention_mask)
    weights = Unsqueeze <axes = [2]> (kept)
    weighted = Mul (last_hidden_state, weights)
    total = ReduceSum <axes = [1], keepdims = 0> (weighted)
    count = ReduceSum <axes = [1]> (kept)
    mean = Div (total, count)
    length = ReduceL2 <axes = [1]> (mean)
    embedding = Div (mean, length)
}
"""


def load_model() -> bytes:
    model = onnx.load(hf_hub_download(MODEL, "onnx/model.onnx"))
    pooling = onnx.parser.parse_graph(POOLING)
    model.graph.node.extend(pooling.node)
    model.graph.output[0].CopyFrom(pooling.output[0])
    return bytes(model.SerializeToString())


def tokenize(sentences: list[str]) -> dict[str, npt.NDArray[np.int64]]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    batch = tokenizer.encode_batch(sentences)
    return {
        "input_ids": np.array([one.ids for one in batch]),
        "attention_mask": np.array([one.attention_mask for one in batch]),
        "token_type_ids": np.array([one.type_ids for one in batch]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="how often to time each session")
    parser.add_argument("--threads", type=int, default=0, help="0 leaves it to ONNX Runtime")
    arguments = parser.parse_args()
    model, tokens = load_model(), tokenize(SENTENCES)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    # Or the idle session's threads would spin on the cores that the other needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    stock = onnxruntime.InferenceSession(model, options)
    treefold.onnxruntime.enable(options)
    ours = onnxruntime.InferenceSession(model, options)

    (expected,), (embeddings,) = stock.run(None, tokens), ours.run(None, tokens)
    for sentence, similarity in zip(SENTENCES, embeddings @ embeddings[0], strict=True):
        print(f"{similarity:5.2f}  {sentence}")
    print(f"\nlargest difference from stock: {np.abs(embeddings - expected).max():.1e}")
    print(f"treefold: {treefold.stats()}")

    best = {"stock": np.inf, "treefold": np.inf}
    for _ in range(arguments.runs):
        for name, session in zip(best, (stock, ours), strict=True):
            start = time.perf_counter()
            session.run(None, tokens)
            best[name] = min(best[name], time.perf_counter() - start)
    print("best run:", ", ".join(f"{name} {1e3 * taken:.2f} ms" for name, taken in best.items()))


if __name__ == "__main__":
    main()
