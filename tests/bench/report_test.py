import pytest

from treefold.bench import measures
from treefold.bench.cases import Case, Input
from treefold.bench.record import Result
from treefold.bench.run import new_record, publish


def result(op, family, shape=(1000, 250), dtype="float32", **seconds):
    case = Case(op, family, Input(shape, (1,), dtype, "contiguous", "normal", 0))
    return Result(case, 1, {name.replace("_", "-"): time for name, time in seconds.items()})


def test_the_ratio_is_to_each_cases_fastest_peer():
    results = [
        result("sum", "rows", treefold=1, treefold_torch=2, torch=9, jax=8, read=0.1),
        result("max", "rows", treefold=4, torch=2, jax=5),
        result("min", "rows", treefold=4),
    ]
    assert [ratio for ratio, _ in measures.DIRECT.values(results)] == [0.5, 8]
    assert measures.DIRECT.mean(results) == pytest.approx(2)
    assert measures.IN_TORCH.mean(results) == pytest.approx(4.5)


@pytest.mark.parametrize(
    ("device", "op", "expected"),
    [
        ("cpu", "softmax", 1),
        ("cuda", "softmax", 2),
        ("cuda", "sum", 1.004),
        ("cuda", "argmax", 1.008),
    ],
)
def test_bandwidth_counts_writes_on_a_gpu_only(device, op, expected):
    timed = result(op, "rows", treefold=1e-3)
    assert measures.gigabytes_per_second(device, "treefold", timed) == pytest.approx(expected)


def test_each_op_and_each_grid_has_its_mean_and_its_worst_case(tmp_path, capsys):
    record = new_record("cpu", 1)
    record.results = [
        result("prod", "rows", treefold_torch=1, torch=8),
        result("prod", "columns", treefold_torch=2, torch=1),
        result("sum", "rows", treefold_jax=1, jax=3),
    ]
    publish(record, tmp_path)
    report = " ".join(capsys.readouterr().out.split())
    assert "prod 2 2.00x 2.00x 0.50x float32 columns 1000x250" in report
    assert "reductions: in torch vs stock 2 2.00x 0.50x prod float32 columns" in report
    assert "headline: in jax vs stock 1 3.00x 3.00x sum float32 rows" in report


@pytest.mark.parametrize(
    ("target", "verdict"), [("avx512", "mean 5.00x missed"), ("avx2", "mean 3.00x met")]
)
def test_the_cpu_summary_holds_each_grid_to_its_target(target, verdict, tmp_path, capsys):
    record = new_record("cpu", 1)
    record.cpu_target = target
    record.results = [
        result("sum", "large-rows", treefold_torch=1, torch=4, read=0.89),
        result("sum", "rows", dtype="int32", treefold_torch=1, torch=100),
        result("prod", "rows", treefold_torch=1, torch=2),
        result("layer_norm", "hidden", treefold_torch=1, torch=8),
    ]
    publish(record, tmp_path)
    report = " ".join(capsys.readouterr().out.split())
    assert f"4.00x sum float32 large-rows 1000x250 {verdict}" in report
    assert "wide but dtypes: in torch vs stock 2 4.00x 2.00x" in report
    assert "89% sum float32 large-rows 1000x250 worst 90% missed" in report


def test_a_huge_case_is_compared_with_its_large_twin_and_is_in_no_mean(tmp_path, capsys):
    record = new_record("cpu", 1)
    record.results = [
        result("sum", "large-rows", treefold=1e-5, numpy=2e-5, read=1e-6),
        result("max", "large-rows", treefold=4e-5),
        result("sum", "huge-rows", (10_000, 250), treefold=1.5e-4, numpy=1, read=1.2e-5),
    ]
    publish(record, tmp_path)
    report = " ".join(capsys.readouterr().out.split())
    assert "sum float32 huge-rows 10000x250 treefold 40.0 60.0 1.50x 1.20x" in report
    assert "headline: direct vs fastest peer 1 2.00x" in report


def test_the_gpu_summary_holds_each_measure_to_its_target(tmp_path, capsys):
    record = new_record("cuda", 1)
    record.results = [
        result("softmax", "row-sweep", treefold_torch=1, copy=0.95),
        result("softmax", "column-sweep", treefold_torch=1, copy=0.7),
        result("sum", "rows", treefold_torch=1, torch=3, copy=1),
    ]
    record.results[-1].failures["cub"] = "out of [memory]"
    publish(record, tmp_path)
    report = " ".join(capsys.readouterr().out.split())
    assert "on rows, of a copy 1 95% 95% softmax float32 row-sweep 1000x250 worst 90% met" in report
    assert "70% softmax float32 column-sweep 1000x250 worst 80% missed" in report
    assert "mean 2.00x met" in report
    assert "cub failed 1 of 3 cases: sum float32 rows 1000x250: out of [memory]" in report
    assert "cut short" in report
