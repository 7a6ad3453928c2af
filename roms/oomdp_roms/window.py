"""A live window, for `play --watch` and for the env's `render_mode="human"`."""

import os

from oomdp import InputError
from oomdp_roms.console import Frame
from oomdp_roms.streams import no_stderr


class Window:
    """Shows at most `fps` images a second. Closing it interrupts play, as Ctrl-C does.

    Errors name the `option` that asked for the window, and what to use `instead`.
    """

    def __init__(self, fps: float, option: str = "--watch", instead: str = "--video FILE") -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        # SDL would swallow SIGTERM from now on, in forked workers too.
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        try:
            import pygame
        except ImportError:
            fix = f"pip install it, or use {instead}"
            raise InputError(f"{option} needs pygame-ce; {fix}") from None
        try:
            with no_stderr():
                pygame.display.init()
            driver = pygame.display.get_driver()
        except pygame.error:
            driver = "offscreen"
        if driver in ("offscreen", "dummy") and driver != os.environ.get("SDL_VIDEODRIVER"):
            pygame.display.quit()
            raise InputError(f"{option} needs a display, and there is none; use {instead}")
        pygame.display.set_caption("oomdp")
        self._pygame, self._clock, self._fps = pygame, pygame.time.Clock(), fps

    def show(self, image: Frame) -> None:
        """Draw an RGB image, and wait until it is time for the next."""
        pygame, size = self._pygame, image.shape[1::-1]
        # A process has one display, which another env may have resized or closed.
        surface = pygame.display.get_surface()
        if surface is None or surface.get_size() != size:
            surface = pygame.display.set_mode(size)
        pygame.surfarray.blit_array(surface, image.swapaxes(0, 1))
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            raise KeyboardInterrupt
        self._clock.tick(self._fps)

    def close(self) -> None:
        self._pygame.display.quit()
