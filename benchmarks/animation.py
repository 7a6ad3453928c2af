"""Make the README's animation, from the shipped Pitfall model."""

import argparse

import PIL.Image

from oomdp_lab import load_run, play
from oomdp_lab.views.viewing import Screening
from oomdp_roms import AtariEnv


class Reel(list):
    def show(self, image):
        self.append(PIL.Image.fromarray(image))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs=2, default=(600, 1500), metavar=("FROM", "TO"))
    parser.add_argument("--out", default="docs/images/play.gif")
    args, run, reel = parser.parse_args(), load_run("pitfall"), Reel()
    play(run, frames=args.frames[1], noops=0, onlookers=[Screening(AtariEnv(run.profile), [reel])])
    first, *rest = reel[args.frames[0] // run.profile.tick :]
    first.save(args.out, save_all=True, append_images=rest, duration=50, loop=0)


if __name__ == "__main__":
    main()
