"""The protocols that split a data set into a training and a test side."""

import numpy as np

from harray.errors import InputError
from harray.skeleton.datasets import ntu_protocols
from harray.skeleton.datasets.labels import TEST, TRAIN
from harray.skeleton.datasets.ntu_names import are_ntu_names
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.learning.examples import Split

_ONE_IN = 3  # of the groups or of the clips is a test one


def default_protocols(store: ClipStore) -> list[str]:
    if store.has_ntu_labels:
        return ["xsub", "xview"]
    if any(each.split for each in store.descriptions):
        return ["split"]
    return ["groups" if any(each.group for each in store.descriptions) else "random"]


def split_by(store: ClipStore, protocol: str) -> Split:
    """It depends on the data set alone, and on no seed."""
    own = {"split": _as_given, "groups": _by_groups, "random": _at_random}
    if protocol in own:
        train, test, notes = own[protocol](store)
        if not (train.any() and test.any()):
            lacking = "test" if train.any() else "training"
            raise InputError(f"protocol {protocol} leaves no {lacking} clip; add some")
        return Split(protocol, train, test, tuple(notes))
    if protocol not in ntu_protocols.PROTOCOLS:
        choices = ", ".join([*own, *ntu_protocols.PROTOCOLS])
        raise InputError(f"there is no protocol {protocol!r}; choose from {choices}")
    if not are_ntu_names(store.entries):
        raise InputError(f"{protocol} is for clips with NTU's names; choose from {', '.join(own)}")
    return ntu_protocols.split(protocol, list(store.entries))


def _column(store: ClipStore, key: str) -> np.ndarray:
    return np.array([value or "" for value in store.described[key].to_pylist()])


def _as_given(store: ClipStore) -> tuple[np.ndarray, np.ndarray, list[str]]:
    sides, groups, notes = _column(store, "split"), _column(store, "group"), []
    if (sides == "").all():
        raise InputError("the clips have no split; ingest them with a column split in the labels")
    train, test = sides == TRAIN, sides == TEST
    if left_out := int((~train & ~test).sum()):
        notes.append(f"{left_out:,} clips are neither train nor test, and were left out")
    if shared := set(groups[train]) & set(groups[test]) - {""}:
        notes.append(f"{len(shared):,} groups are on both sides, so the test flatters the model")
    return train, test, notes


def _by_groups(store: ClipStore) -> tuple[np.ndarray, np.ndarray, list[str]]:
    groups, labels = _column(store, "group"), _column(store, "label")
    if (groups == "").any():
        name = list(store.entries)[(groups == "").argmax()]
        raise InputError(f"{name} has no group; ingest it with a column group in the labels")
    names, owners = np.unique(groups, return_inverse=True)
    classes = np.unique(labels, return_inverse=True)[1]
    training, tested = np.bincount(classes), list[int]()
    members = np.split(
        classes[np.argsort(owners, kind="stable")], np.bincount(owners).cumsum()[:-1]
    )
    for group in np.random.default_rng(0).permutation(len(names)).tolist():
        rest = training - np.bincount(members[group], minlength=len(training))
        if len(tested) < max(round(len(names) / _ONE_IN), 1) and rest.all():  # each class trains
            training, tested = rest, [*tested, group]
    test = np.isin(owners, tested)
    shown = ", ".join(names[sorted(tested)][:10]) + (" and others" if len(tested) > 10 else "")
    return ~test, test, [f"groups tests on {len(tested):,} of {len(names):,} groups: {shown}"]


def _at_random(store: ClipStore) -> tuple[np.ndarray, np.ndarray, list[str]]:
    labels = _column(store, "label")
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    test = np.zeros(len(labels), bool)
    test[order] = (
        np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    ) % _ONE_IN == 1
    return (
        ~test,
        test,
        ["test clips were drawn at random, so the figures may not hold for new people"],
    )
