"""Both readers on one core, from a file's path to arrays, beside the formats' own readers."""

import ast
import gzip
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.measuring import external, fastest, scratch
from harray.skeleton import read_ntu
from harray.soccer import read_log


def makers_reader():
    """Only the reading function of txt2npy.py: the rest of that file runs on import."""
    source = external("HARRAY_NTU_READER", "the data set's Python/txt2npy.py").read_text()
    (function,) = [n for n in ast.parse(source).body if getattr(n, "name", "") == "_read_skeleton"]
    scope = {"np": np}
    exec(ast.unparse(function), scope)
    return scope["_read_skeleton"]


def run():
    theirs, files = makers_reader(), sorted(external("HARRAY_NTU", "NTU files").rglob("*.skeleton"))
    files = [str(file) for file in files[::2] if read_ntu(file).body_ids]
    megabytes = sum(Path(file).stat().st_size for file in files) / 1e6
    times = fastest(
        3,
        harray=lambda: all(read_ntu(file).joints.size for file in files),
        makers=lambda: all(theirs(file) for file in files),
    )
    speeds = {f"{name} MB/s": megabytes / seconds for name, seconds in times.items()}
    yield {"NTU files": len(files), **speeds, "ratio": times["makers"] / times["harray"]}

    printer = external("HARRAY_RCG_READER", "librcsc's rcgresultprinter")
    packed = next(external("HARRAY_MATCHES", "a campaign's folder").glob("logs/*.rcg.gz"))
    with scratch() as folder:
        plain = Path(folder, "match.rcg")
        plain.write_bytes(gzip.decompress(packed.read_bytes()))
        empty = Path(folder, "empty.rcg")
        empty.write_text("ULG6\n")
        times = fastest(
            9,
            librcsc_start=lambda: subprocess.run([printer, empty], capture_output=True),
            harray=lambda: read_log(plain),
            librcsc=lambda: subprocess.run([printer, plain], capture_output=True, check=True),
            harray_gzipped=lambda: read_log(packed),
        )
        yield {
            "log MB": plain.stat().st_size / 1e6,
            **times,
            "ratio": (times["librcsc"] - times["librcsc_start"]) / times["harray"],
        }
