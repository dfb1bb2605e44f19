"""The benchmarks of the kernel and of many cores keep working. Nothing here asserts a speed."""

import cores
import kernel
import pytest


def simulate(number, threads, held):
    """Eight tasks of a second each, between two serial half seconds."""
    tasks = [cores.Task("pool", threads, [("work", (0, 1))]) for _ in range(8)]
    serial = [("work", (1, 1.5))]
    steps = [(kind, task) for kind in ("submit", "wait") for task in tasks]
    return cores.Machine(number, lambda moment: held * min(moment, 1)).seconds_for(
        cores.Task(None, 1, serial + steps + serial)
    )


@pytest.mark.parametrize(
    ("number", "threads", "held", "seconds"), [(1, 8, 0, 9), (4, 8, 0, 3), (8, 2, 0, 5), (8, 8, 0, 2), (8, 8, 0.5, 5.5)]
)
def test_the_simulation_is_limited_by_cores_threads_and_the_gil(number, threads, held, seconds):
    assert simulate(number, threads, held) == pytest.approx(seconds)


def test_a_recorded_run(lee_file, monkeypatch):
    monkeypatch.setattr(cores.sys, "setswitchinterval", lambda seconds: None)
    with_gil, without = cores.simulated(lee_file, 4)
    assert with_gil["work"] == pytest.approx(without["work"]) and with_gil["GIL held"] > without["GIL held"] == 0
    for row in with_gil, without:
        assert all(0.5 < row[name] < 4.5 for name in ("read", "count", "cells", "train", "simulated speed-up"))


def test_the_kernels_benchmark(lee_file, capsys):
    kernel.main([str(lee_file), "--vector-sizes", "8", "--min-counts", "20"])
    assert "% of limit" in capsys.readouterr().out
