"""The filter: predict each tick by the laws, and then correct the prediction by what was seen."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import Record
from oomdp.core.state import Obj, State
from oomdp.core.transition import Tick
from oomdp.dynamics.platformer.cycles import (
    PHASE_TICKS,
    WATCH_TICKS,
    KnownPhase,
    forecast_cycle,
    form_of,
    snapshots_of,
)
from oomdp.dynamics.platformer.directions import HORIZONTAL_SIDES, side_of, stick_x, stick_y
from oomdp.dynamics.platformer.filter.belief import TICK_END, TICK_START, PlatformerBelief
from oomdp.dynamics.platformer.filter.location import first_location, locate, relocate
from oomdp.dynamics.platformer.filter.matching import SeenMove, match_prediction
from oomdp.dynamics.platformer.filter.modes import (
    REST_TICKS,
    SEAT_PIXELS,
    guess_mode,
    possible_carriers,
    settle,
)
from oomdp.dynamics.platformer.rooms import LAYOUT, START, Arrival, Port, RoomMap, RoomSignature
from oomdp.dynamics.platformer.simulator.body import (
    AIRBORNE_MODES,
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
    clear_effects,
    in_control,
    is_caught,
    new_body,
    position,
)
from oomdp.dynamics.platformer.simulator.laws import (
    Laws,
    ObjectPaths,
    transfer_body,
    with_floor_under,
)
from oomdp.dynamics.platformer.simulator.step import run_tick
from oomdp.dynamics.platformer.simulator.world import NEAR_PIXELS, SURE, PhysicsWorld
from oomdp.dynamics.platformer.tracked import last_tick_paths
from oomdp.dynamics.scene import Scene
from oomdp.dynamics.screen import CELL_PIXELS

LONGEST_STEP_PIXELS = 16  # A player who moves further in a tick has been put there by the game.
_UNSEEN_TICKS = 6  # A player who is out of sight for longer is no longer simulated.
_POSE_PIXELS = 1.5  # A change of pose can shift the player's box by less than this.


def first_belief(
    laws: Laws, room_map: RoomMap | None, scene: Scene, state: State
) -> PlatformerBelief:
    """Start the filter, as an episode begins or when the laws have first been fitted."""
    belief = _observe(laws, scene, state, (), new_body(0, 0, UNCONTROLLED))
    if belief.feet:
        body = new_body(*belief.feet, UNCONTROLLED)
        settle(belief.world, body, True)
        belief = belief._replace(predicted=body, body=body)
    return _arrive(laws, room_map, belief, state, START)


def next_belief(
    laws: Laws,
    room_map: RoomMap | None,
    before: PlatformerBelief,
    scene: Scene,
    tick: Tick,
    first: bool,
) -> PlatformerBelief:
    """Return the belief after one more tick. `first` says that the tick begins its action."""
    if any(tick.crossed):
        belief = _change_screen(laws, before, scene, tick, first)
        return _arrive(laws, room_map, belief, tick.state, _exit_taken(laws, before.body, tick))
    history = () if tick.died or before.control_unconfirmed else before.history
    belief = _observe(laws, scene, tick.state, history, before.body)
    previous = transfer_body(before.body, before.world, belief.world)
    world = with_floor_under(belief.world, previous)
    predicted = _predict(world, previous, scene.action, first)
    belief = belief._replace(
        predicted=predicted,
        body=predicted,
        control_unconfirmed=before.control_unconfirmed,
        adrift=before.adrift,
        location=before.location,
        expected_classes=before.expected_classes,
        known_phases=before.known_phases,
    )
    if tick.died:
        classes = frozenset(obj.cls for objects in before.history for obj in objects)
        return _start_anew(belief)._replace(expected_classes=classes)
    if belief.feet is None:
        return _lose_control(belief) if scene.ticks_unseen > _UNSEEN_TICKS else belief
    if before.control_unconfirmed and room_map:
        location = relocate(room_map, belief.location, _room_signature(laws, tick.state))
        belief = belief._replace(location=location)
    seen = _seen_move(laws, before, belief, previous)
    if _is_catch_premature(previous, predicted, seen):
        predicted = _predict_no_catch(world, previous, predicted["holder"], scene.action, first)
    belief = belief._replace(predicted=predicted, ticks_at_height=seen.ticks_at_height)
    return _with_displacement(before, _correct(laws, belief, world, previous, seen))


def _observe(
    laws: Laws, scene: Scene, state: State, history: Sequence[tuple[Obj, ...]], body: Record
) -> PlatformerBelief:
    """Return a belief with what has been seen in a tick. `body` stands in for both its bodies."""
    player, player_class = scene.player, laws.domain.player
    tracked = [
        obj for obj in state.objects if obj.cls != player_class and obj.cls in laws.class_ids
    ]
    rows, paths, moving = last_tick_paths(scene.tracks, scene.box.middle)
    kinds = [(tracked[row].cls, form_of(tracked[row].attrs)) for row in rows.tolist()]
    presence = np.full(paths.shape, SURE, np.int8)
    objects = ObjectPaths(kinds, paths, presence, moving, np.zeros(len(kinds)))
    carried = frozenset(
        cls for cls in state.meters if cls in laws.class_ids and cls != player_class
    )
    feet = None
    if player and not scene.ticks_unseen:
        feet = player.x + player.w / 2, float(player.y + player.h)
    world = laws.world(objects, state.terrain, carried, (player.w, player.h) if player else (1, 1))
    history = (*history[1 - WATCH_TICKS :], state.objects)
    return PlatformerBelief(scene, feet, world, kinds, rows, carried, history, body, body)


def _predict(world: PhysicsWorld, previous: Record, action: int, first: bool) -> Record:
    predicted = previous.copy()
    clear_effects(predicted)
    run_tick(world, predicted, action, first, TICK_START)
    return predicted


def _is_catch_premature(previous: Record, predicted: Record, seen: SeenMove) -> bool:
    """Say whether a catch was predicted, and the player is not where that would have put it."""
    if not is_caught(previous, predicted):
        return False
    error = max(abs(seen.x - predicted["x"]), abs(seen.y - predicted["y"]))
    return bool(error > (SEAT_PIXELS if predicted["mode"] == CARRIED else 1))


def _predict_no_catch(
    world: PhysicsWorld, previous: Record, catcher: int, action: int, first: bool
) -> Record:
    """Predict as if the player had just let go of a class, which then cannot catch it."""
    released = previous.copy()
    released["holder"] = catcher
    predicted = _predict(world, released, action, first)
    predicted["holder"] = previous["holder"]
    return predicted


def _lose_control(belief: PlatformerBelief) -> PlatformerBelief:
    body = belief.body.copy()
    body["mode"], body["primitive"] = UNCONTROLLED, NONE
    return belief._replace(body=body)


def _start_anew(belief: PlatformerBelief) -> PlatformerBelief:
    """Trust nothing of the player until it has answered the stick again."""
    return _lose_control(belief)._replace(control_unconfirmed=True, known_phases=())


def _with_displacement(before: PlatformerBelief, belief: PlatformerBelief) -> PlatformerBelief:
    """Add a tick's step to how far the player is adrift, and say whether it is now displaced."""
    if belief.body["mode"] != UNCONTROLLED or before.control_unconfirmed:
        return belief._replace(adrift=(0.0, 0.0))
    (x0, y0), (x, y), (dx, dy) = position(before.body), position(belief.body), before.adrift
    dx, dy = dx + x - x0, dy + y - y0
    # A fall may be of any length, but it takes time.
    if max(abs(dx), -dy, y - y0) > 3 * LONGEST_STEP_PIXELS:
        return _start_anew(belief)._replace(displaced=True)
    return belief._replace(adrift=(dx, dy))


def _seen_move(
    laws: Laws, before: PlatformerBelief, belief: PlatformerBelief, previous: Record
) -> SeenMove:
    assert belief.feet
    (x, y), (x0, y0), action = belief.feet, before.feet or belief.feet, belief.scene.action
    untried_action = belief.predicted["mode"] == UNCONTROLLED and in_control(previous)
    same_height = before.feet and y == y0 and not untried_action
    # Until a floor is known, even a pixel in the stick's direction must pass for a step along one.
    seeking_floor = not laws.book.floors and stick_x(laws.domain.pressed(action))
    return SeenMove(
        x=x,
        y=y,
        dx=x - x0,
        dy=y - y0,
        ticks_at_height=before.ticks_at_height + 1 if same_height else 0,
        after_pause=before.ticks_at_height > 0,
        action=action,
        sway_pixels=0.5 if seeking_floor else _POSE_PIXELS,
    )


def _correct(
    laws: Laws, belief: PlatformerBelief, world: PhysicsWorld, previous: Record, seen: SeenMove
) -> PlatformerBelief:
    """Fit the predicted body to the move that was seen, and note how well the two agreed."""
    predicted, pressed = belief.predicted, laws.domain.pressed(seen.action)
    walked = 0 < seen.dx * stick_x(pressed) <= LONGEST_STEP_PIXELS and abs(seen.dy) <= 1
    body = predicted.copy()
    matched = match_prediction(world, previous, body, seen)
    if not matched:
        body["x"], body["y"], body["primitive"], body["last_dx"] = seen.x, seen.y, NONE, 0
        if not settle(world, body, _is_at_rest(belief, previous, seen)):
            walked_off = walked and previous["mode"] == CLIMBING
            body["mode"], holder = guess_mode(
                belief, laws.domain.player, seen.x, seen.y, seen.dx != 0, walked_off
            )
            body["holder"] = body["holder"] if holder is None else holder
    mode = int(body["mode"])
    slid = seen.dx and not seen.dy and not belief.control_unconfirmed
    responded = matched and _moved_as_intended(mode, previous, predicted, seen)
    responded = responded or (mode == SUPPORTED and bool(walked or slid))
    climbed = mode == CLIMBING and 0 < seen.dy * stick_y(pressed) <= LONGEST_STEP_PIXELS
    answered = responded or climbed or (walked and previous["mode"] != UNCONTROLLED)
    return belief._replace(
        body=body,
        surprised=bool(not matched and predicted["mode"] != UNCONTROLLED),
        slipped=matched and mode != CARRIED and _has_slipped(previous, predicted, seen),
        responded=responded,
        control_unconfirmed=belief.control_unconfirmed and not answered,
    )


def _is_at_rest(belief: PlatformerBelief, previous: Record, seen: SeenMove) -> bool:
    """Say whether a player who has left the predicted course may be standing."""
    tried_action = belief.predicted["mode"] != UNCONTROLLED
    if previous["mode"] == SUPPORTED and tried_action and abs(seen.dy) <= NEAR_PIXELS:
        return True
    if previous["mode"] == FALLING and not seen.dy:
        return True
    if seen.ticks_at_height < REST_TICKS - 1:
        return False
    return not (seen.dx and possible_carriers(belief.world, seen.x, seen.y))


def _moved_as_intended(mode: int, previous: Record, predicted: Record, seen: SeenMove) -> bool:
    """Say whether the player, who is now in `mode`, has moved as only a living one would."""
    if mode == SUPPORTED:
        landed = previous["mode"] == FLYING and seen.dy > 0
        return bool(landed or seen.dx * predicted["intended_dx"] > 0)
    if mode == CLIMBING:
        return bool(seen.dy * predicted["intended_dy"] > 0)
    return mode in (CARRIED, FLYING) and bool(seen.dx or seen.dy)


def _has_slipped(previous: Record, predicted: Record, seen: SeenMove) -> bool:
    should_move = abs(predicted["x"] - previous["x"]) >= 1
    stalled = should_move and seen.dx * predicted["intended_dx"] <= 0
    return bool(stalled or abs(seen.x - predicted["x"]) > _POSE_PIXELS)


def _change_screen(
    laws: Laws, before: PlatformerBelief, scene: Scene, tick: Tick, first: bool
) -> PlatformerBelief:
    """Go on with the move under way, at the place where the player appears on the new screen."""
    body, mode = before.body.copy(), before.body["mode"]
    open_world = before.world._replace(exits=np.ones_like(before.world.exits))
    run_tick(open_world, body, scene.action, first, TICK_END)
    clear_effects(body)
    belief = _observe(laws, scene, tick.state, (), body)
    body = transfer_body(body, before.world, belief.world)
    if belief.feet:
        body["x"], y = belief.feet
        if mode == CLIMBING or abs(y - body["y"]) > NEAR_PIXELS:
            body["y"], body["mode"], body["primitive"] = y, mode, NONE
        if body["mode"] in AIRBORNE_MODES and body["primitive"] == NONE:
            settle(belief.world, body, True)
    crossed_x, _ = tick.crossed
    is_adrift = mode == UNCONTROLLED
    walked = crossed_x * stick_x(laws.domain.pressed(scene.action)) > 0 and not is_adrift
    return belief._replace(
        predicted=body,
        body=body,
        responded=not is_adrift,
        adrift=before.adrift,
        control_unconfirmed=before.control_unconfirmed and not walked,
        location=before.location,
        known_phases=_known_phases(laws, before),
    )


def _exit_taken(laws: Laws, body: Record, tick: Tick) -> Port:
    """Return the port that the player has left by, on the level that it last stood on."""
    side = side_of(tick.crossed)
    if side not in HORIZONTAL_SIDES:
        return Port(side, 0)
    y = round(body["takeoff_y" if body["mode"] in AIRBORNE_MODES else "y"])
    return Port(side, min(laws.levels, key=lambda level: abs(level - y), default=y))


def _known_phases(laws: Laws, leaving: PlatformerBelief) -> tuple[KnownPhase, ...]:
    """Return the settled phases of the screen being left, and the older ones of other cycles."""
    phases = {known.cycle: known for known in leaving.known_phases}
    recent = leaving.history[-PHASE_TICKS:]
    seen_classes = {obj.cls for objects in recent for obj in objects}
    for cycle in laws.book.cycles:
        if cycle.cls in seen_classes:
            forecast = forecast_cycle(cycle, snapshots_of(recent, cycle.cls), ticks=0)
            if forecast and forecast.settled:
                phases[cycle] = KnownPhase(cycle, forecast.phase, leaving.scene.tick)
    return tuple(phases.values())


def _arrive(
    laws: Laws, room_map: RoomMap | None, belief: PlatformerBelief, state: State, exit: Port
) -> PlatformerBelief:
    """Move the belief's location on by an exit, and expect the new room's known dangers."""
    if room_map is None or not laws.config.room_map:
        return belief
    signature = _room_signature(laws, state)
    if exit == START:
        location = first_location(room_map, belief.scene.screen, signature)
    else:
        location = locate(room_map, belief.location, Arrival(exit, signature))
    room = room_map.room(location.room)
    classes = {cls for cls, _ in room.kinds} if room else set()
    return belief._replace(location=location, expected_classes=laws.deadly_classes & classes)


def _room_signature(laws: Laws, state: State) -> RoomSignature:
    player = laws.domain.player
    objects = [(obj.cls, obj.x // CELL_PIXELS) for obj in state.objects if obj.cls != player]
    return frozenset([*objects, (LAYOUT, laws.match_layout(state.terrain).layout)])
