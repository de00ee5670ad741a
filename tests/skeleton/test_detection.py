import io
import json
import pickle
import sys

import numpy as np
import pytest
import torch

from harray import skeleton
from harray.cli import main
from harray.errors import InputError
from harray.skeleton import ActionDetector
from harray.skeleton.detection.decoder import Decoder
from harray.skeleton.detection.learning import CausalNetwork
from harray.skeleton.detection.network import Network
from harray.skeleton.detection.stream import Segment, segments_of
from harray.skeleton.review.assessment import count_detections
from tests.skeleton.poses import recordings
from tests.support import write

TRAIN, SPANS = recordings(range(14))
TEST, TRUTH = recordings(range(14, 18))
QUICK = {"k": 32, "updates": 250}


@pytest.fixture(scope="module")
def detector():
    return ActionDetector(**QUICK).fit(TRAIN, SPANS)


def streamed(detector, frames, times=None):
    stream = detector.stream()
    updates = map(
        stream.update, frames, [None] * len(frames) if times is None else times, strict=True
    )
    return [event for events in updates for event in events] + stream.close()


def assert_found(segments, spans, slack=12):
    assert [each.label for each in segments] == [label for _, _, label in spans]
    np.testing.assert_allclose(
        [(s.start, s.end) for s in segments], [s[:2] for s in spans], atol=slack
    )


def test_the_network_without_torch_agrees_with_torch_in_any_blocks():
    features = np.random.default_rng(0).normal(size=(90, 7)).astype(np.float32)
    module = CausalNetwork(features, 8, 5, 3).eval()
    expected = module(torch.tensor(features)[None])[0].detach()
    network = Network({name: value.numpy() for name, value in module.state_dict().items()})
    chances, progress = map(
        np.concatenate, zip(*map(network, np.split(features, [1, 2, 40])), strict=True)
    )
    np.testing.assert_allclose(chances, expected[:, :-1].softmax(1)[:, 1:], atol=1e-5)
    np.testing.assert_allclose(progress, expected[:, -1].sigmoid(), atol=1e-5)


def test_the_decoder_on_a_case_worked_by_hand():
    """A blip is nothing, a dip is bridged, and a fall in the progress starts a new action."""
    first = [0, 0.9, 0, 0, 0, 0, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
    progress = np.array([0] * 6 + [*np.linspace(0, 1, 7), *np.linspace(0, 1, 5)] + [0] * 5)
    frames = np.arange(23)[:, None] + [0.0, 1.0]
    events = Decoder(np.array([10.0]))(np.array(first)[:, None], progress, frames)
    assert events[["ends", "start", "end"]].tolist() == [
        *((False, 6, 9), (True, 6, 13), (False, 14, 17), (True, 14, 18))
    ]
    assert events["probability"][1] == pytest.approx(6 / 7)


def test_counting_on_a_case_worked_by_hand():
    spans = [(0, 10, "a"), (20, 30, "b"), (40, 50, "a")]
    found = [
        Segment(*each, 1.0) for each in ((0, 5, "a"), (5, 10, "a"), (20, 30, "a"), (49, 60, "a"))
    ]
    counts = count_detections([spans], [found])
    assert (counts.spans, counts.found, counts.wrong, counts.f1) == (3, 1, 3, 2 / 7)


def test_it_finds_new_peoples_actions_and_nothing_else(detector, tmp_path):
    for joints, spans in zip(TEST, TRUTH, strict=True):
        assert_found(detector.detect(joints), spans)
    assert detector.detect(TEST[0][[0] * 300]) == detector.detect(TEST[0][:0]) == []
    detector.save(tmp_path / "model")
    assert ActionDetector.load(tmp_path / "model").detect(TEST[0]) == detector.detect(TEST[0])


def test_it_learns_from_trimmed_clips_alone():
    cut = [
        (j[start:end], label)
        for j, own in zip(TRAIN, SPANS, strict=True)
        for start, end, label in own
    ]
    assert ActionDetector(k=32, updates=500).fit(*zip(*cut, strict=True)).score(TEST, TRUTH) > 0.85


def test_a_stream_reports_each_start_and_end_as_detect_finds_them(detector):
    joints = np.concatenate(TEST * 3)
    joints[np.random.default_rng(0).random(joints.shape[:2]) < 0.05] = np.nan
    events, offline = streamed(detector, joints), detector.detect(joints)
    assert [event.kind for event in events] == ["start", "end"] * len(offline) and len(
        joints
    ) > 2048
    assert_found(segments_of(events), [(s.start, s.end, s.label) for s in offline], slack=0)
    assert max(event.frame - (event.end or event.start) for event in events) < 70


def test_dropped_frames_and_a_changing_rate(detector):
    joints, random = TEST[0], np.random.default_rng(0)
    dropped = [None if random.random() < 0.3 else frame for frame in joints]
    assert_found(segments_of(streamed(detector, dropped)), TRUTH[0])
    kept = np.r_[0:100, 100 : len(joints) : 4]
    spans = [(*np.searchsorted(kept, span[:2]), span[2]) for span in TRUTH[0]]
    assert_found(segments_of(streamed(detector, joints[kept], 1e9 + kept / 30)), spans)


def test_someone_who_leaves_ends_their_action_and_is_forgotten(detector):
    stream, (_, end, label) = detector.stream(), TRUTH[0][0]
    visit, sizes = [*TEST[0][: end - 5], *[None] * 70], []
    for person in range(4):
        (found,) = segments_of(event for frame in visit for event in stream.update(frame))
        assert (found.label, found.person) == (label, person) and found.end <= person * len(
            visit
        ) + end - 5
        sizes.append(len(pickle.dumps(stream)))
    assert max(sizes) - min(sizes) < 16


def test_memory_stays_flat_while_someone_stays(detector):
    stream, sizes = detector.stream(), []
    for _ in range(4):
        for frame in TEST[0][:200]:
            stream.update(frame)
        sizes.append(len(pickle.dumps(stream)))
    assert max(sizes) - min(sizes) < 64


def test_each_person_gets_their_own_actions(detector):
    frames = min(map(len, TEST[:2]))
    both = np.stack([TEST[0][:frames], TEST[1][:frames] + np.float32([3, 0, 0])], axis=1)
    alone = [[(s.start, s.end, s.label) for s in detector.detect(both[:, who])] for who in (0, 1)]
    both[1::3] = both[1::3, ::-1].copy()
    for found in (detector.detect(both), segments_of(streamed(detector, both))):
        for who in (0, 1):
            assert_found([each for each in found if each.person == who], alone[who], slack=0)


def test_a_recording_that_is_upside_down_is_put_right(detector):
    with pytest.warns(UserWarning, match="-y up"):
        assert_found(detector.detect(TEST[0] * [1, -1, 1]), TRUTH[0])


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(9, 5, "a")], "does not end after it starts"),
        ([(5, 9999, "a")], "lies outside its"),
        ([(5, 20, "a"), (19, 30, "b")], "overlap"),
        ([(0.5, 2.5, "a")], "whole frames"),
        ([], "there is no span"),
    ],
)
def test_bad_spans_are_named(spans, message):
    with pytest.raises(InputError, match=message):
        ActionDetector().fit(TRAIN[:1], [spans])


def test_live_skips_and_counts_malformed_lines(detector, tmp_path, monkeypatch, capsys):
    detector.save(tmp_path / "model")
    forms = (
        json.dumps,
        lambda f: json.dumps({"keypoints": [f]}),
        lambda f: ",".join(map(str, np.ravel(f))),
    )
    lines = [forms[number % 3](frame).encode() for number, frame in enumerate(TEST[0].tolist())]
    lines[3:9] = b"[[1,2", b"\xff", b"[[1,2,3]]", b'{"keypoints": [], "time": "now"}', b"", b"null"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(lines))))
    assert main(["skeleton", "live", str(tmp_path / "model")]) == 0
    printed = capsys.readouterr()
    events = [json.loads(line) for line in printed.out.splitlines()]
    assert [(e["kind"], e["label"]) for e in events] == [
        (k, s[2]) for s in TRUTH[0] for k in ("start", "end")
    ]
    assert f"{len(lines)} lines read, 4 malformed" in printed.err


def test_from_a_table_of_spans_through_every_command(ray, harray, refused, detector, tmp_path):
    rows = ["file,label,start,end,split"]
    for index, (joints, spans) in enumerate(zip(TRAIN + TEST, SPANS + TRUTH, strict=True)):
        np.save(tmp_path / f"{index:02}.npy", joints)
        rows += [
            f"{index:02},{label},{a},{b},{'train' if index < 14 else 'test'}"
            for a, b, label in spans
        ]
    data, model, labels = (
        tmp_path / "data",
        tmp_path / "model",
        write(tmp_path / "labels.csv", "\n".join(rows)),
    )
    harray("skeleton", "ingest", tmp_path, "-o", data, "--labels", labels, "--layout", "kinect2")
    options = ("--protocol", "split", "-k", "32", "--updates", "250")
    trained = harray("skeleton", "train", data, "-o", model, *options)
    assert trained["detection"] == {"spans": 12, "found": 12, "wrong": 0}
    assert (
        harray("skeleton", "evaluate", model, data, *options[:2], "-o", tmp_path / "scored")[
            "accuracy"
        ]
        == 1
    )
    swept = harray(
        "skeleton", "sweep", data, "-o", tmp_path / "run", "-k", "16", "--updates", "100"
    )
    assert len(swept["validation"]) == 2 and swept["results"][0]["detection"]["spans"] == 12

    outputs = ("-o", tmp_path / "found.csv", "--html", tmp_path / "found.html")
    found = harray("skeleton", "detect", model, tmp_path / "14.npy", *outputs)["segments"]
    assert_found(
        detector.detect(TEST[0]), [(s["start"], s["end"], s["label"]) for s in found], slack=0
    )
    assert (tmp_path / "found.csv").read_text().splitlines()[
        0
    ] == "name,start,end,label,probability,person"
    assert (tmp_path / "found.html").read_text().count('class="segment"') == 3
    assert "use detect" in refused("skeleton", "predict", model, data)
    assert skeleton.load_clips(data).spans == SPANS + TRUTH
