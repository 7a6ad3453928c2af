"""The first screen: the cost of learning it, transfer to other layouts, and accuracy."""

import argparse
import tempfile
from itertools import product
from random import Random

from figures import recording
from oomdp_agents import episode
from oomdp_lab import play, train
from oomdp_lab.runs.episodes import run_episode
from staging import StagedEnv

SCREENS = (15, 25, 38)
# Harry enters a screen at 8 or 9. On screen 25, a start at 23 or more is inside a log.
STARTS = (9, 10, 13, 16, 17, 20)


class Blind:
    """Repeats one macro, or picks at random, and notes what `model` would have predicted."""

    def __init__(self, choose, model=None):
        self._choose, self._model = choose, model
        self.tried = self.known = self.right = 0

    def choose(self, state):
        return self._choose()

    def observe(self, transition):
        if self._model is None or not transition.whole:
            return
        self.tried += 1
        outcomes = self._model.predict(transition.state, transition.action)
        if outcomes is not None:
            self.known += 1
            likeliest = max(outcomes, key=lambda outcome: outcome.probability)
            self.right += (
                likeliest.reward == transition.reward
                and likeliest.ended == transition.ended
                and (transition.ended or likeliest.state == transition.next_state)
            )


def random_play(model, seed, macros=2000):
    """Random macros from random places on the surface, starting again after a fall or 40 macros."""
    rng, env = Random(seed), StagedEnv(task="first-screen")
    agent = Blind(lambda: rng.randrange(len(model.domain.actions)), model)
    while agent.tried < macros:
        x = rng.choice([x for x in range(9, 148) if not 73 <= x <= 79])
        for n, (transition, _) in enumerate(episode(env.at(0, x), agent)):
            if (
                n == 39
                or transition.next_state.first("harry").y != transition.state.first("harry").y
            ):
                break
    return agent


def transfer(model, noops):
    """How many of the starts on other screens end in a crossing with no point lost."""
    env = StagedEnv(task="first-screen", noops=noops)
    envs = (env.at(screen, x) for screen, x in product(SCREENS, STARTS))
    played = [run_episode(e, model, Random(i), (), frozen=True).episode for i, e in enumerate(envs)]
    return sum(e.screen == 1 and e.score == 0 for e in played)


def blind_jumping(screen):
    results, env = [], StagedEnv(task="first-screen")
    jump = list(env.profile.macros).index("JumpRight")
    for x in STARTS:
        steps = [transition for transition, _ in episode(env.at(screen, x), Blind(lambda: jump))]
        results.append((sum(t.reward for t in steps), steps[-1].crossed == (1, 0)))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    starts = len(SCREENS) * len(STARTS)
    print("seed  actions  frames  crossing  return  transfer  with noops  known  right")
    for seed in range(parser.parse_args().seeds):
        with tempfile.TemporaryDirectory() as folder:
            run = train("pitfall", task="first-screen", seed=seed, out=folder)
        (crossing,) = play(run)
        actions, tally = sum(e.actions for e in run.episodes), random_play(run.model, seed)
        print(
            f"{seed:4} {actions:8} {run.frames:7} {crossing.frames:9} {crossing.score:7g}"
            f" {transfer(run.model, 0):6}/{starts} {transfer(run.model, 30):8}/{starts}"
            f" {tally.known / tally.tried:6.1%} {tally.right / tally.known:6.1%}",
            flush=True,
        )
    for screen in SCREENS:
        print(f"blind jumping on screen {screen}, (return, crossed):", *blind_jumping(screen))


if __name__ == "__main__":
    with recording("first-screen"):
        main()
