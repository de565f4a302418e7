"""The pool and the driver, on work that has nothing to do with scheduling."""

import multiprocessing
import os
import signal
import threading
import time
from itertools import count, islice

import pytest

from schedcheck import InputError
from schedcheck._analyses.driver import Driver, each_of
from schedcheck._base.pool import Lost
from schedcheck._search.budget import Budget


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    yield
    assert multiprocessing.active_children() == []


def results(work, units, workers=2, budget=None, **options):
    with Driver(work, workers, budget or Budget(), **options) as driver:
        return [result for _, result in driver.run(units)]


def wait_for(path):
    for _ in range(6000):
        if path.exists():
            return
        time.sleep(0.01)
    raise TimeoutError(path)


def test_results_come_in_order_although_the_first_unit_ends_last(tmp_path):
    def work(n):
        wait_for(tmp_path / "19") if n == 0 else (tmp_path / str(n)).touch()
        return n * n

    assert results(work, range(20)) == [n * n for n in range(20)]


def test_one_series_does_not_wait_for_another(tmp_path):
    def work(n):
        return n or wait_for(tmp_path / "seen")

    order = []
    with Driver(work, 2, Budget()) as driver:
        for n, _ in driver.run(range(4), series=lambda n: n % 2):
            order.append(n)
            if n == 3:
                (tmp_path / "seen").touch()
    assert order == [1, 3, 0, 2]


@pytest.mark.parametrize("workers", [1, 3])
def test_units_that_follow_come_before_the_next_one(workers):
    order = []
    with Driver(str.upper, workers, Budget()) as driver:
        for unit, result in driver.run("abc"):
            order.append(result)
            driver.follow_with([f"{unit}1", f"{unit}2"] if unit in "ab" else [])
    assert order == ["A", "A1", "A2", "B", "B1", "B2", "C"]


@pytest.mark.parametrize(("workers", "ahead"), [(1, 1), (2, 8)])
def test_with_feedback_a_unit_is_drawn_a_fixed_number_of_results_ahead(workers, ahead):
    taken = []
    with Driver(lambda n: n, workers, Budget()) as driver:
        for _, result in islice(driver.run((len(taken) for _ in count()), feedback=True), 30):
            taken.append(result)
    assert taken == [max(n - ahead + 1, 0) for n in range(30)]


def test_one_worker_and_one_unit_start_no_process():
    assert results(lambda _: os.getpid(), range(3), workers=1) == [os.getpid()] * 3
    assert each_of(lambda n, budget: os.getpid(), 1, 4, Budget()) == [os.getpid()]
    assert os.getpid() not in each_of(lambda n, budget: os.getpid(), 2, 4, Budget())


def test_local_classes_and_shared_objects_come_back_as_themselves():
    class Local:
        pass

    lock = threading.Lock()
    [(instance, same)] = results(lambda unit: (Local(), unit), [lock], shared=[lock])
    assert (type(instance), same) == (Local, lock)
    with pytest.raises(InputError, match="use one worker"):
        results(lambda _: lock, [0])


def test_an_error_in_the_work_is_raised_and_ends_the_other_workers():
    with pytest.raises(ZeroDivisionError):
        results(lambda n: time.sleep(600) if n else 1 / n, range(4))


@pytest.mark.parametrize(
    ("die", "how"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by SIGKILL"),
        (lambda: os._exit(7), "exit status 7"),
    ],
)
def test_only_the_unit_that_kills_its_workers_is_lost(die, how):
    lost = Lost(f"a worker process was lost twice ({how})")
    found = results(lambda n: die() if n in (2, 7) else n, range(10))
    assert found == [0, 1, lost, 3, 4, 5, 6, lost, 8, 9]


def test_a_worker_that_dies_halfway_through_its_answer_is_replaced(tmp_path):
    def work(n):
        if n == 0 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()

            def send_half(self, data):
                os.write(self.fileno(), (1000).to_bytes(4, "big") + b"half")
                os._exit(1)

            multiprocessing.connection.Connection._send_bytes = send_half
        return n

    assert results(work, range(4)) == [0, 1, 2, 3]
    assert (tmp_path / "died").exists()


def test_a_unit_that_overruns_the_deadline_is_given_up():
    found = results(lambda n: time.sleep(600), range(6), budget=Budget.of(seconds=1e-9), grace=0)
    assert found == [Lost("the time budget ran out", late=True)] * 6


def test_a_lost_call_is_made_here_with_a_spent_budget():
    def call(n, budget):
        return budget.spent() or (os._exit(0) if n == 1 else n)

    assert each_of(call, 3, 2, Budget()) == [0, "a worker process was lost twice", 2]
