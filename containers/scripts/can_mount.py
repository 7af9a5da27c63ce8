#!/usr/bin/python3 -IS
"""Mounts an empty FUSE file system for a moment, as mount-share does. It needs no package for that."""

import ctypes
import os
import sys
import tempfile

DETACH = 2


def main() -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    with tempfile.TemporaryDirectory() as folder:
        try:
            device = os.open("/dev/fuse", os.O_RDWR)
        except OSError as error:
            sys.exit(str(error))
        options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
        if libc.mount(b"trial", folder.encode(), b"fuse", 0, options.encode()):
            sys.exit(os.strerror(ctypes.get_errno()))
        os.close(device)
        libc.umount2(folder.encode(), DETACH)


if __name__ == "__main__":
    main()
