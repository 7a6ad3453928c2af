"""OCAtari's RAM mode as a filter, for `discovery.py` to run in OCAtari's own venv.

Takes OCAtari's name of a game. Reads 128 bytes of RAM at a time from stdin, and answers each with
a line of JSON: [category, x, y, w, h] of every object, or null if OCAtari raised.
"""

import json
import sys

import numpy as np


def main():
    game = sys.argv[1]
    answers, sys.stdout = sys.stdout, sys.stderr  # its imports print greetings
    from ocatari.ram.extract_ram_info import detect_objects_ram, init_objects

    objects = init_objects(game, False)
    while ram := sys.stdin.buffer.read(128):
        try:
            detect_objects_ram(objects, np.frombuffer(ram, np.uint8).astype(int), game, False)
            found = [[o.category, *map(int, o.xywh)] for o in objects if o]
        except Exception:  # It raises all sorts on RAM that it does not expect.
            found = None
        print(json.dumps(found), file=answers, flush=True)


if __name__ == "__main__":
    main()
