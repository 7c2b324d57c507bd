"""Prints how many of a folder's images sconce_decode_file decodes in a second, on all the cores.

It is a program of its own because in a process with Python's LibTorch, Sconce would decode in a worker.
"""

import ctypes
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FRAME_WORDS = 30  # sconce_frame, which starts with its size in bytes


def main(build: Path, folder: Path) -> None:
    library = ctypes.CDLL(str(build / "lib" / "libsconce.so"))

    def decode(path: Path) -> None:
        buffer, frame = ctypes.c_void_p(), (ctypes.c_uint32 * FRAME_WORDS)(4 * FRAME_WORDS)
        if library.sconce_decode_file(bytes(path), 0, ctypes.byref(buffer), frame) != 0:
            raise SystemExit(f"cannot decode {path}")
        library.sconce_release(buffer)

    paths = list(folder.iterdir())
    decode(paths[0])  # loads the engine
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(decode, paths))
    print(len(paths) / (time.perf_counter() - start))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
