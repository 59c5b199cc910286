from pathlib import Path

import pytest

from calibration.study.participants import group_files


@pytest.mark.parametrize(
    ("files", "grouping", "expected"),
    [
        ("x/p1.npz x/p2.mat", "auto", {"p1.npz": 1, "p2.mat": 1}),
        ("ann/1.xdf bo/1.xdf ann/2.xdf bo/2.xdf", "auto", {"ann": 2, "bo": 2}),
        ("a/sub-01_run-1.nii b/sub-01_run-2.nii b/sub-02_run-1.nii", "auto", {"sub-01": 2, "sub-02": 1}),
        ("ann/x.npz bo/x.npz", "auto", {str(Path("ann/x.npz")): 1, str(Path("bo/x.npz")): 1}),
        ("x/p1.fif x/p2.fif", "files", {"p1.fif": 1, "p2.fif": 1}),
        ("x/day1.npz x/day2.npz", "one", {"x": 2}),
    ],
)
def test_files_are_grouped_into_participants(files, grouping, expected):
    groups = group_files([Path(file) for file in files.split()], grouping)
    assert {name: len(paths) for name, paths in groups.items()} == expected
