"""The report, the records that it is drawn from, and the honesty of printed rules."""

import re
import shutil
from dataclasses import replace
from html import unescape
from itertools import accumulate
from random import Random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oomdp import Dynamics
from oomdp.worlds import WORLDS
from oomdp_lab import load_run, make_agent, train
from oomdp_lab.cli.progress import training_progress
from oomdp_lab.recipes import SmallWorld, new_model
from oomdp_lab.runs import episodes
from oomdp_lab.runs.episodes import Episode, Point, run_episode, totals, whole_returns
from oomdp_lab.runs.losses import Loss
from oomdp_lab.views.report import plots, write_report
from oomdp_lab.views.sprites import FIRST_SCREEN
from oomdp_lab.views.wording import counted, number
from oomdp_roms import AtariEnv, load_profile


class Always:
    def __init__(self, action):
        self.action = action

    def choose(self, state):
        return self.action

    def observe(self, transition):
        pass


def played(env, **options):
    game = env.profile if isinstance(env, AtariEnv) else SmallWorld("taxi")
    model = new_model("doormax", game)
    return run_episode(env, model, Random(0), (), frozen=True, agent=Always(0), **options)


def words(run):
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def whole(score, frames=1_000):
    return Episode(score, frames, timeline=(Point(frames, score, 0),))


@pytest.fixture(scope="module")
def breakout(tmp_path_factory):
    """One episode, cut short after a life was lost."""
    frames = load_profile("breakout").discovery_frames + 400
    return train("breakout", frames=frames, out=tmp_path_factory.mktemp("breakout"))


@pytest.mark.parametrize(("frames", "cut"), [(39, True), (40, False), (41, False), (None, False)])
def test_an_episode_is_cut_only_before_its_own_time_limit(frames, cut):
    taxi = WORLDS["taxi"]()
    taxi.max_steps = 40
    for env in (taxi, AtariEnv(replace(load_profile("pong"), frame_limit=40))):
        assert played(env, frames=frames).episode.cut is cut


def test_a_stop_cuts_an_episode_unless_it_was_over():
    taxi = WORLDS["taxi"]()
    assert played(taxi, stop=lambda: True).episode.cut
    taxi.max_steps = 1
    assert not played(taxi, stop=lambda: True).episode.cut


def test_a_game_that_ends_on_the_last_frame_of_the_budget_is_whole():
    env = AtariEnv("pitfall", task="first-screen")
    env.step = lambda action, step=env.step: (*step(action)[:2], True, False, {"frames": 4})
    assert not played(env, frames=4).episode.cut


def test_the_timeline_has_each_reward_and_stays_out_of_the_json():
    episode = played(AtariEnv("pong"), frames=700).episode
    *points, end = episode.timeline
    assert [p.score for p in points] == list(range(-1, int(episode.score) - 1, -1)) != []
    assert end == (700, episode.score, 0)
    keys = {"return", "frames", "actions", "screen", "first_gain", "deaths", "cut", "losses"}
    assert set(totals([episode])["episodes"][0]) == keys and "Point" not in repr(episode)
    assert msgspec.json.decode(msgspec.json.encode(episode), type=Episode) == episode


@given(st.lists(st.integers(1, 500), min_size=1, max_size=20))
def test_a_timeline_is_bounded_and_keeps_true_points_in_order(gaps):
    points, timeline = [Point(f, i, 0) for i, f in enumerate(accumulate(gaps * 40))], []
    for point in points:
        episodes._extend(timeline, point)
        assert len(timeline) <= episodes.MAX_TIMELINE_POINTS and timeline[-1] == point
    assert timeline == sorted(timeline) and set(timeline) <= set(points)


def test_a_short_run_says_that_it_has_no_score_and_where_its_frames_went(breakout):
    text = words(breakout)
    assert "4,400 frames: 4,000 to discover the profile, and 400 in 1 episode." in text
    assert "No episode was played to its end" in text and "Best return" not in text
    assert "A general physics, in code" in text and "direction of progress" not in text
    assert "over a frame from the start of the game" in text
    frame = load_run(breakout.folder).sprites[FIRST_SCREEN]
    assert (frame.w, frame.h) == (160, 210)
    page = (breakout.folder / "report.html").read_text(encoding="utf-8")
    assert 'name="viewport"' in page and not re.search('(src|href)="(?!data:|#)', page)


def test_cut_episodes_count_in_no_score_and_no_heading_is_empty(breakout, tmp_path, capsys):
    cut = msgspec.structs.replace(whole(-1), cut=True)
    run = replace(breakout, folder=tmp_path, episodes=[whole(-21), cut, whole(-18), cut])
    write_report(run)
    assert "Best return -18 Last whole episode -18" in words(run)
    assert "the last 2 whole episodes had a mean return of -19.5" in words(run)
    assert "Where lives were lost" not in words(run)
    with training_progress(run) as onlooker:
        onlooker(played(AtariEnv("breakout"), frames=4))
    assert "best return -18" in " ".join(capsys.readouterr().err.split())

    write_report(replace(run, episodes=[], model=Dynamics(run.model.domain)))
    assert "No episode has been played" in words(run) and "No rule has been" in words(run)


def test_the_curve_is_scaled_to_the_whole_episodes():
    ends = [(-200, "whole"), (0, "whole"), (5_000, "cut")]
    spans = [plots.Span(i + 1, 1_000 * i, whole(s), end) for i, (s, end) in enumerate(ends)]
    (axes,) = plots.learning_curve(spans).axes
    low, high = axes.get_ylim()
    assert -250 < low < -200 and 0 < high < 50


def test_deaths_are_grouped_by_the_maps_room_and_not_by_screens_crossed(tmp_path):
    run = replace(load_run("pitfall"), folder=tmp_path)
    places = [(3, "3 0"), (3, "9 0"), (5, "9 0"), (3, None)]
    deaths = tuple(Loss(screen, 50, 100, (), room) for screen, room in places)
    run.episodes = [Episode(frames=9, deaths=deaths)]
    write_report(run)
    assert "2 deaths in room (9, 0) . 1 death in room (3, 0) ." in words(run)
    assert "4 lives in all" in words(run) and "4 1 unknown (screen 3) none was seen" in words(run)


@pytest.mark.slow
def test_a_death_after_a_tunnel_has_the_maps_room():
    """An exit from a tunnel leads three rooms on."""
    run, env = load_run("pitfall"), AtariEnv("pitfall")
    agent, entered = make_agent(env, run.model, frozen=True), []

    def note_a_tunnel(moment):
        room = run.model.platformer_belief(agent.state).location.room if agent.state else None
        if room and abs(room[0]) != abs(moment.episode.screen) and not entered:
            entered.append((room, len(moment.episode.deaths)))
            agent.choose = lambda state, choose=agent.choose: 0 * choose(state)
        note_a_tunnel.done = entered and len(moment.episode.deaths) > entered[0][1]

    last = run_episode(
        env,
        run.model,
        Random(0),
        [note_a_tunnel],
        frozen=True,
        agent=agent,
        stop=lambda: note_a_tunnel.done,
    )
    (x, y), death = entered[0][0], last.episode.deaths[-1]
    assert death.room == f"{x} {y}" and abs(death.screen) != abs(x)


def test_a_run_saved_with_no_timelines_or_cuts_gets_a_report(tmp_path):
    run = load_run(shutil.copytree(load_run("pitfall").folder, tmp_path / "run"))
    run.episodes = [msgspec.structs.replace(e, timeline=(), cut=False) for e in run.episodes]
    run.episodes += [Episode(10**6, 500), whole(7)]
    assert whole_returns(run.episodes, run.game)[-2:] == [run.episodes[-3].score, 7]
    write_report(run)
    text = words(run)
    assert "1,000,000 500 0 0 perhaps cut" in text and "Best return 1,000,000" not in text
    assert "A direction of progress: right" in text and "Write all the laws and rules" in text


@pytest.mark.filterwarnings("error")
def test_names_from_a_profile_stay_text(tmp_path):
    name = r"<b>$\x$木头"
    folder = shutil.copytree(load_run("pitfall").folder, tmp_path / "run")
    run = load_run(folder)
    saved = msgspec.json.encode(run.model.to_json())
    classes = tuple(name if cls == "log" else cls for cls in run.model.domain.classes)
    run.model = Dynamics(replace(run.model.domain, classes=classes, terms=()))
    run.model.restore(msgspec.json.decode(saved.replace(b'"log"', msgspec.json.encode(name))))
    run.sprites[name] = run.sprites.pop("log")
    run.episodes = [Episode(deaths=(Loss(0, 9, 9, (name,)),), frames=9)]
    write_report(run)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<b>$" not in page and r"<figcaption>&lt;b&gt;$\x$木头</figcaption>" in page


def test_numbers_and_plurals():
    values = [number(v) for v in (0, -0.001, 100, 29.6, 1_234_567)]
    assert values == ["0", "0", "100", "29.6", "1,234,567"]
    assert [counted(n, "life", "lives") for n in (0, 1)] == ["0 lives", "1 life"]
