"""Where an enrolled person is in each frame of a video: follow.py NAME VIDEO"""

import sys

from camop.api import Camop

name, video = sys.argv[1:]
for scene in Camop().track(video, follow=name):
    if scene.target:
        x, y = scene.target.box.centre
        print(f"{scene.time:.2f} s: {x:.0f}, {y:.0f}")
