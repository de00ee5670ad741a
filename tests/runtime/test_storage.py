import numpy as np
import pytest

from harray.errors import InputError
from harray.runtime.storage import model_file
from harray.runtime.storage.folders import prepare_folder, read_manifest
from harray.runtime.storage.locations import Location
from harray.runtime.storage.model_file import load_model, model_bytes


def test_the_first_writer_wins_and_no_draft_stays(tmp_path):
    file = Location.of(tmp_path) / "match"
    file.write_bytes(b"first", replace=False)
    file.write_bytes(b"second", replace=False)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("match", b"first")]


def test_uris_keep_their_options_and_hide_their_secrets():
    model = Location.of("s3://key:secret@bucket/models/a?region=eu-west-1")
    assert model.sibling("a.html") == Location(
        "s3://key:secret@bucket/models?region=eu-west-1", "a.html"
    )
    assert str(model) == "s3://bucket/models/a"


def test_a_folder_keeps_its_kind_and_settings(tmp_path):
    folder = Location.of(tmp_path)
    prepare_folder(folder, "a run", {"seed": 0})
    prepare_folder(folder, "a run", {"seed": 0})
    with pytest.raises(InputError, match="other seed"):
        prepare_folder(folder, "a run", {"seed": 1})
    with pytest.raises(InputError, match="holds a run, not matches"):
        read_manifest(folder, "matches", "play")


def test_a_model_reads_back_and_any_damage_is_noticed(tmp_path):
    file, weights = tmp_path / "model", np.arange(6, dtype=np.float32).reshape(2, 3).T
    file.write_bytes(model_bytes("soccer", {"gain": 2}, {"weights": weights}))
    described, arrays = load_model(file, "soccer")
    assert described["gain"] == 2 and (arrays["weights"] == weights).all()
    with pytest.raises(InputError, match="is a soccer model, not a skeleton model"):
        load_model(file, "skeleton")
    whole = file.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            with pytest.raises(InputError):
                load_model(file, "soccer")


def test_a_model_from_a_newer_harray_says_so(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        (tmp_path / "model").write_bytes(model_bytes("soccer", {}, {}))
    with pytest.raises(InputError, match="newer harray"):
        load_model(tmp_path / "model", "soccer")
