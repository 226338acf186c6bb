"""Index a folder, and add up when each enrolled person is on screen: screen_time.py FOLDER"""

import sys

from camop.api import Camop

camop = Camop(threads=2)
for outcome in camop.index(sys.argv[1]):
    if outcome.fault:
        print(outcome.fault, file=sys.stderr)
for name in camop.people():
    print(f"{name}: {sum(seen.end - seen.start for seen in camop.find(name)):.0f} s")
