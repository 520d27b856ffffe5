"""The queue of files and pictures that were asked for before any build had screened them."""

import asyncio

from kesou.search.originals import IN_ENCLOSURE, UnscreenedError, WithheldError
from kesou.transforms.reading.isolation import background_thread

MAX_WAITING = 64  # a page of cards may ask for thirty figures
# Files take turns of this length, so that a book does not keep a worksheet waiting.
TURN_SECONDS = 2
# A book's figures may take minutes. Its request then ends, the work goes on, and the browser is told to ask again.
WAIT_SECONDS = 20


class ScreeningQueue:
    """One thread does the work. The requests that wait for it hold none, so they keep no other request waiting."""

    def __init__(self) -> None:
        self._thread = background_thread("screening")
        self._waiting: dict[str, asyncio.Task[bool]] = {}

    async def wait(self, unscreened: UnscreenedError) -> None:
        """Returns once it has passed. Raises `unscreened` again if the queue is full or the wait is too long."""
        if not (task := self._waiting.get(unscreened.name)):
            if len(self._waiting) >= MAX_WAITING:
                raise unscreened
            task = self._waiting[unscreened.name] = asyncio.create_task(self._screen(unscreened))
        if not (await asyncio.wait([task], timeout=WAIT_SECONDS))[0]:
            raise unscreened
        if task.result():
            raise WithheldError(IN_ENCLOSURE)

    async def _screen(self, unscreened: UnscreenedError) -> bool:
        try:
            while (verdict := await asyncio.wrap_future(self._thread.submit(unscreened.screen, TURN_SECONDS))) is None:
                pass
            return verdict
        finally:
            del self._waiting[unscreened.name]
