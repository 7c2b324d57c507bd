"""Stands in for sconce-worker. It opens any model, and answers each frame as that frame's width says."""

import os
import socket
import struct
import sys
import time
from pathlib import Path

POST, CALL, REPLY = range(3)
ABOUT, OPEN, RUN, FINISHED, PROGRESS = 2, 6, 9, 101, 103
ZEROS = bytes(512)  # the fields that follow, each of them zero or empty
WRONG_SIZE, NO_RESULT, MASK_OUTSIDE, OTHER_OPERATION, HUGE_LENGTH, NO_STATUS, DEVICE_LOST, EXIT, SOUND = range(1, 10)


def text(value):
    return struct.pack("<Q", len(value)) + value


def finished(operation, width):
    mask = struct.pack("<?IIIQQQ", True, width, 1, 1, 1, 2**40, width) if width == MASK_OUTSIDE else b"\0"
    result = struct.pack("<iIIQ5d", 1, width + (width == WRONG_SIZE), 1, 0, *[0] * 5)
    result += b"\1" + bytes(8) + bytes(3) + mask
    status = {NO_STATUS: 999, DEVICE_LOST: 10}.get(width, 0)
    results = struct.pack("<Q", 0) if width == NO_RESULT else struct.pack("<Q", 1) + result
    return (
        struct.pack("<IQi", FINISHED, operation + 1000 * (width == OTHER_OPERATION), status)
        + text(b"it is lost")
        + results
        + ZEROS
    )


def put_in(folder):
    (folder / "sconce-worker").write_text(f"#!{sys.executable}\n{Path(__file__).read_text()}")
    (folder / "sconce-worker").chmod(0o755)


def main():
    stream = socket.socket(fileno=3).makefile("rwb")
    while header := stream.read(24):
        form, _, serial, length = struct.unpack("<IiQQ", header)
        body = stream.read(length)
        kind = struct.unpack_from("<I", body)[0]
        for _ in range(int(os.environ.get("SCONCE_TEST_BUILD_STEPS", "0")) if kind == OPEN else 0):
            time.sleep(0.1)
            stream.write(struct.pack("<IiQ", POST, 0, 0) + text(struct.pack("<IQ", PROGRESS, 0)))
            stream.flush()
        if form == CALL:
            opened = struct.pack("<I", 1) + text(b"00") + text(b"{}") + text(b"") + struct.pack("<iIQ", -1, 1, 0)
            replies = {OPEN: opened + ZEROS, ABOUT: text(os.environb.get(b"SCONCE_TEST_ABOUT", b"{}"))}
            stream.write(struct.pack("<IiQ", REPLY, 0, serial) + text(replies.get(kind, b"")))
        elif kind == RUN:
            operation, width = struct.unpack_from("<12xQ12xI", body)
            if width == EXIT:
                os._exit(7)
            answer = struct.pack("<Q", 2**62) if width == HUGE_LENGTH else text(finished(operation, width))
            stream.write(struct.pack("<IiQ", POST, 0, 0) + answer)
        stream.flush()


if __name__ == "__main__":
    main()
