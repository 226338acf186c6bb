"""The median pulse in a video or a trace, or why there is none: pulse.py FILE"""

import sys
from statistics import median

from camop.api import Camop

readings = list(Camop().pulse(sys.argv[1]))
if rates := [reading.bpm for reading in readings if reading.bpm]:
    print(f"{median(rates):.0f} bpm")
else:
    print("No reading:", *{reading.reason for reading in readings})
