"""Table 1 of Cippitelli, Gambi, Spinsante and Flórez-Revuelta (2016), on the whole of NTU60."""

_PERCENT = {  # for L = 2, 3 and 4; the paper leaves out K = 64 with L = 4
    "xsub": {
        4: (41.8, 45.2, 43.8),
        8: (44.5, 48.1, 45.0),
        16: (46.4, 48.7, 45.1),
        32: (48.1, 48.9, 46.8),
        64: (47.7, 48.3),
    },
    "xview": {
        4: (44.3, 49.1, 50.1),
        8: (49.3, 53.0, 52.5),
        16: (52.3, 56.3, 54.9),
        32: (55.1, 57.2, 56.2),
        64: (55.3, 57.7),
    },
}


def published_accuracy(protocol: str, k: object, levels: int, c: float) -> float | None:
    row = _PERCENT.get(protocol, {}).get(k, ()) if isinstance(k, int) and c == 1 else ()
    return round(row[levels - 2] / 100, 3) if 0 <= levels - 2 < len(row) else None
