"""Two programs in plain PyTorch, each run stock and then with treefold enabled."""

import argparse
import functools
from pathlib import Path

import colour_transfer
import torch
import vocabulary
from comparison import Findings, Program, compare
from rich import box
from rich.console import Console
from rich.table import Table

import treefold
import treefold.torch
from treefold.bench import programs

# For each regularisation, enough to place 99.9% of the mass. Stock's exp is slow where it
# underflows, which only the second makes it do.
ITERATIONS = {0.1: 30, 0.01: 300}

console = Console(highlight=False)


def show_colour_transfer(colours: int, picture: Path) -> None:
    console.rule("[bold]Colour transfer by log-domain Sinkhorn", align="left")
    console.print(f"scikit-learn's two photographs trade palettes of {colours:,} colours.\n")
    photographs = colour_transfer.load_photographs()
    own = colour_transfer.sample_palettes(photographs, colours)
    other = own.flip(0)
    columns = [photographs]
    for regularisation, iterations in ITERATIONS.items():
        kernels = programs.log_kernel(own, other, regularisation)
        show_comparison(
            f"regularisation {regularisation}, {iterations} iterations",
            functools.partial(programs.sinkhorn, iterations=iterations),
            kernels,
        )
        with console.status("painting"), treefold.torch.enabled():
            scalings = programs.sinkhorn(kernels, iterations)["log scalings"]
            problems = zip(photographs, other, scalings, strict=True)
            columns.append(
                torch.stack(
                    [colour_transfer.recolour(*problem, regularisation) for problem in problems]
                )
            )
    colour_transfer.save_picture(columns, picture)
    console.print(f"The originals and both results: {picture}\n", markup=False, soft_wrap=True)


def show_vocabulary(tokens: int) -> None:
    console.rule("[bold]Log-probabilities and entropies", align="left")
    console.print("The logits are synthetic: Zipf's law with seeded noise.\n")
    title = f"{tokens} tokens x {vocabulary.WORDS:,} words"
    show_comparison(title, programs.score_tokens, vocabulary.draw_logits(tokens))


def show_comparison(title: str, program: Program, x: torch.Tensor) -> None:
    with console.status(title):
        stock, ours = compare(program, x)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column(title, min_width=36)
    table.add_column("stock", justify="right", min_width=12)
    table.add_column("treefold", justify="right", min_width=12)
    times = [f"{findings.seconds * 1000:,.1f} ms" for findings in (stock, ours)]
    table.add_row("time", *times)
    table.add_row("speed-up", "", f"[bold]{stock.seconds / ours.seconds:.1f}x")
    for name in stock.errors:
        table.add_row(f"[italic]{name}")
        errors = [f"{findings.errors[name]:.1e}" for findings in (stock, ours)]
        table.add_row("  worst error against float64", *errors)
        for cause in stock.changed:
            verdicts = [verdict(findings, cause, name) for findings in (stock, ours)]
            table.add_row(f"  bits, with another {cause}", *verdicts)
    console.print(table, "")


def verdict(findings: Findings, cause: str, output: str) -> str:
    share = findings.changed[cause][output]
    if share == 0:
        return "[green]same"
    return f"[red]{share:.0%} differ" if share >= 0.01 else "[red]<1% differ"


def count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--colours", type=count, default=500, help="in each palette")
    parser.add_argument("--tokens", type=count, default=32, help="to score")
    parser.add_argument(
        "--picture", type=Path, default=Path("build/colour_transfer.png"), help="to write"
    )
    args = parser.parse_args()

    console.width = min(console.width, 80)
    console.print(
        f"\ntorch {torch.__version__} on {torch.get_num_threads()} threads, in float32.\n"
        "Each program runs stock, and then unchanged after [bold]treefold.torch.enable()[/].\n"
    )
    show_colour_transfer(args.colours, args.picture)
    show_vocabulary(args.tokens)
    served = ", ".join(f"{calls:,} {op}" for op, calls in treefold.stats()["served"].items())
    console.print(f"treefold served: {served}.")


if __name__ == "__main__":
    main()
