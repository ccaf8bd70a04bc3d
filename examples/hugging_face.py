"""Two pretrained models from Hugging Face, unchanged, each run stock and with treefold enabled."""

import argparse
import copy
import dataclasses
import math
import statistics
import time
from collections.abc import Callable, Sequence

import colour_transfer
import timm
import torch
import transformers
from demo import count
from rich import box
from rich.console import Console
from rich.table import Table
from timm.data.config import resolve_model_data_config
from timm.data.transforms_factory import create_transform

import treefold
import treefold.torch

LANGUAGE_MODEL = "distilbert/distilgpt2"
IMAGE_MODEL = "timm/resnet18.a1_in1k"

TEXT = (
    "The ferry left the harbour at six, before the sun had cleared the hills. Most of the "
    "passengers were on their way to work on the mainland, and they sat in the same seats as they "
    "did every morning. A woman near the window was counting the boats that had stayed in port "
    "because of the wind. She counted them from left to right, and then from right to left, and "
    "was surprised to get two different answers. The man beside her, who kept the accounts for a "
    "small bakery, said that this happened to him at the end of every month. By the time they "
    "reached the other side, it had started to rain."
)
PALACE, DAISY = 698, 985  # ImageNet's nearest classes to scikit-learn's two photographs.


@dataclasses.dataclass
class Task:
    model: torch.nn.Module
    predict: Callable[[torch.nn.Module], torch.Tensor]  # The model's logits on one batch.
    labels: torch.Tensor

    def perplexity(self) -> float:
        self.model.eval()
        with torch.no_grad():
            return math.exp(self._loss())

    def gradients(self) -> tuple[torch.Tensor, ...]:
        """Of one training step. The model is left as it was."""
        self.model.train()
        buffers = [buffer.clone() for buffer in self.model.buffers()]
        torch.manual_seed(0)  # For dropout.
        gradients = torch.autograd.grad(self._loss(), list(self.model.parameters()))
        for buffer, before in zip(self.model.buffers(), buffers, strict=True):
            buffer.copy_(before)
        return gradients

    def in_float64(self) -> "Task":
        return dataclasses.replace(self, model=copy.deepcopy(self.model).double())

    def _loss(self) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(self.predict(self.model), self.labels)


def predict_text() -> Task:
    model = transformers.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    tokens = tokenizer(TEXT, return_tensors="pt").input_ids
    return Task(model, lambda model: model(tokens[:, :-1]).logits.squeeze(0), tokens[0, 1:])


def classify_photographs() -> Task:
    model = timm.create_model(f"hf_hub:{IMAGE_MODEL}", pretrained=True)
    prepare = create_transform(**resolve_model_data_config(model))
    photographs = prepare(colour_transfer.load_photographs().permute(0, 3, 1, 2))
    batch = torch.cat([photographs, photographs.flip(-1)]).contiguous()
    labels = torch.tensor([PALACE, DAISY] * 2)
    return Task(model, lambda model: model(batch.to(next(model.parameters()).dtype)), labels)


def distance(actual: Sequence[torch.Tensor], expected: Sequence[torch.Tensor]) -> float:
    """The greatest error of any tensor, relative to its Euclidean norm."""
    return max(float((a - e).norm() / e.norm()) for a, e in zip(actual, expected, strict=True))


def race(step: Callable[[], object], rounds: int) -> list[str]:
    """Stock's median time, treefold's, and the speed-up's median and range over the rounds."""
    stock: list[float] = []
    ours: list[float] = []
    for index in range(rounds):
        # The two take turns at going first, so that a slow spell of the machine falls on both.
        for times in (stock, ours) if index % 2 else (ours, stock):
            if times is ours:
                treefold.torch.enable(strict=True)
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
            treefold.torch.disable()
    ratios = [a / b for a, b in zip(stock, ours, strict=True)]
    return [
        *(f"{statistics.median(times) * 1000:,.1f} ms" for times in (stock, ours)),
        f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
    ]


def show(console: Console, name: str, task: Task, rounds: int) -> None:
    exact = task.in_float64().gradients()
    stock_perplexity, stock_error = task.perplexity(), distance(task.gradients(), exact)
    treefold.reset_stats()
    with treefold.torch.enabled(strict=True):  # Raises if a reduction fell back to stock.
        perplexity, gradients = task.perplexity(), task.gradients()
    served = ", ".join(f"{calls} {op}" for op, calls in treefold.stats()["served"].items())
    error = distance(gradients, exact)

    table = Table(name, "stock", "treefold", "speed-up", box=box.SIMPLE_HEAD, show_edge=False)
    table.add_row("perplexity", f"{stock_perplexity:.6f}", f"{perplexity:.6f}")
    table.add_row("gradients against float64", f"{stock_error:.1e}", f"{error:.1e}")
    table.add_row("evaluation", *race(task.perplexity, rounds))
    table.add_row("forward and backward", *race(task.gradients, rounds))
    console.print(table, f"\ntreefold served: {served}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--rounds", type=count, default=20, help="of each timing")
    rounds = parser.parse_args().rounds

    console = Console(highlight=False)
    console.print(
        f"\ntorch {torch.__version__} on {torch.get_num_threads()} threads, in float32.\n"
        "Matrix products and convolutions take most of the time, and stay with torch.\n"
    )
    show(console, LANGUAGE_MODEL, predict_text(), rounds)
    show(console, IMAGE_MODEL, classify_photographs(), rounds)


if __name__ == "__main__":
    main()
