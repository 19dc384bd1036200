#!/usr/bin/env python3
"""Asks a filter that `linebench build` wrote, through the C interface: query.py FILTER KEY..."""
import ctypes
import os
import sys
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_uint8, c_uint64, c_void_p

lib = ctypes.CDLL("liblinebench.so.1")
lib.linebench_error.restype = c_char_p
lib.linebench_load.argtypes = [c_char_p]
lib.linebench_load.restype = c_void_p
lib.linebench_hash_of.argtypes = [c_void_p, c_char_p, c_size_t, POINTER(c_uint64)]
lib.linebench_may_contain.argtypes = [c_void_p, c_uint64]
lib.linebench_may_contain.restype = c_bool
lib.linebench_may_contain_batch.argtypes = [c_void_p, POINTER(c_uint64), c_size_t, POINTER(c_uint8)]
lib.linebench_free.argtypes = [c_void_p]


def require(succeeded: bool) -> None:
    if not succeeded:
        sys.exit(lib.linebench_error().decode(errors="replace"))


def hash_of(handle: int, key: str) -> int:
    """Hashes a key as the filter's file says that its own were."""
    data, result = os.fsencode(key), c_uint64()
    require(lib.linebench_hash_of(handle, data, len(data), ctypes.byref(result)) == 0)
    return result.value


def main(path: str, keys: list[str]) -> None:
    handle = lib.linebench_load(os.fsencode(path))
    require(handle is not None)
    hashes = (c_uint64 * len(keys))(*(hash_of(handle, key) for key in keys))

    print("one key:", keys[0], "maybe" if lib.linebench_may_contain(handle, hashes[0]) else "no")

    answers = (c_uint8 * len(keys))()
    require(lib.linebench_may_contain_batch(handle, hashes, len(keys), answers) == 0)
    print("a batch:", *(key for key, answer in zip(keys, answers) if answer))
    lib.linebench_free(handle)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
