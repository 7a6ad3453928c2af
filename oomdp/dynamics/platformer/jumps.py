"""Finding out whether the player is under gravity."""

import msgspec

_LEAST_PIXELS, _WINDOW_TICKS, _LEAST_TICKS = 3, 12, 4
_LEAST_ALIKE, _LEAST_UNBIDDEN, _LEAST_SHARE, _KEPT_RISES = 4, 2, 0.4, 40


class Rises(msgspec.Struct, forbid_unknown_fields=True):
    """The latest rises from rest: each one's height, the ticks until he came down or 0, and
    whether he did so under the action that began it, or under none. `level` is the row that he
    was first seen on.
    """

    seen: list[tuple[float, int, bool]] = []
    level: int | None = None

    def watch(self, recent: list[tuple[float, int, bool]]) -> None:
        """`recent` has the row of his feet, the action and whether it is idle, for each tick."""
        if len(recent) < _WINDOW_TICKS + 2:
            return
        rows, actions, idle = zip(*recent[-_WINDOW_TICKS - 2 :])
        if abs(rows[0] - rows[1]) > 1 or rows[2] > rows[1] - _LEAST_PIXELS:
            return
        down = next((i for i in range(3, len(rows)) if rows[i] >= min(rows[:i]) + _LEAST_PIXELS), 0)
        unbidden = all(idle[i] or actions[i] == actions[2] for i in (down - 1, down))
        rise = float(rows[1] - min(rows[: down or None])), max(down - 1, 0), unbidden
        self.seen = [*self.seen[1 - _KEPT_RISES :], rise]

    def are_jumps(self) -> bool:
        """Whether he has often come down again after the same height and time, unbidden."""
        height, ticks, _ = self.seen[-1] if self.seen else (0, 0, False)
        alike = [u for h, t, u in self.seen if abs(h - height) <= 2 and abs(t - ticks) <= 1]
        often = len(alike) >= max(_LEAST_ALIKE, _LEAST_SHARE * len(self.seen))
        return ticks >= _LEAST_TICKS and often and sum(alike) >= _LEAST_UNBIDDEN
