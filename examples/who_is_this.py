"""Enrol someone, then name the faces of another photo: who_is_this.py NAME PORTRAIT PHOTO"""

import sys

from camop.api import Camop

name, portrait, photo = sys.argv[1:]
camop = Camop()
camop.enroll(name, portrait)
for found in camop.identify(photo):
    x, y = found.face.box.centre
    print(f"{found.name or 'A stranger'} at {x:.0f}, {y:.0f}")
