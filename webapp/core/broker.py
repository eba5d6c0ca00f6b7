"""The in-memory broker of a site that runs as one process."""

from typing import Any

from kombu.transport import memory

_WAIT_SECONDS = 0.5


class Channel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Wait for a message. A worker has one queue, so no other is kept waiting."""
        return self._queue_for(queue).get(timeout=_WAIT_SECONDS)


class Transport(memory.Transport):
    """Wakes a worker when a task comes. Kombu's own polls, which is either slow or costly."""

    Channel = Channel
    polling_interval = 0.001
