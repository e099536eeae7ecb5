import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/merge_datasets.py"


def test_merging(rendered, make, tmp_path, monkeypatch, capsys):
    real = make({"a.jpg": "grey", "a.txt": "0 0.5 0.5 0.2 0.4", "classes.txt": "Car"})
    monkeypatch.setattr("sys.argv", ["example", *map(str, (tmp_path / "out", rendered, real))])
    runpy.run_path(str(EXAMPLE))
    printed = capsys.readouterr().out
    assert "'val'" in printed
    assert printed.endswith("{'person': 4, 'car': 5} 0 errors\n")
