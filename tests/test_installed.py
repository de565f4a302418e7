"""What a wheel holds. The other tests run on the checkout, where a missing file goes unseen."""

import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.data import ROOT


def test_the_wheel_holds_the_whole_package_and_its_entry_points(tmp_path):
    (path,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(path) as wheel:
        names = set(wheel.namelist())
        entry_points = wheel.read(next(n for n in names if n.endswith("entry_points.txt"))).decode()
    source = {
        file.relative_to(ROOT / "model").as_posix()
        for file in (ROOT / "model" / "schedcheck").rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert {name for name in names if ".dist-info/" not in name} == source
    assert "[console_scripts]\nschedcheck = schedcheck._cli.main:main" in entry_points
    assert "[pytest11]\nschedcheck = schedcheck._cli.pytest_plugin" in entry_points
