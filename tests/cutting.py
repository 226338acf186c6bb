"""Run something in a child that dies, as in a power cut, just before its Nth change to the disk."""

import os
import sys
import traceback

CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.symlink", "shutil.copyfile"}


def finishes(action, changes_allowed):
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 0

    def count(event, details):
        nonlocal changes_allowed
        if event in CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            changes_allowed -= 1
            if changes_allowed < 0:
                os._exit(9)

    sys.addaudithook(count)
    try:
        action()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
