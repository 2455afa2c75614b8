"""How long the engine waits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timings:
    """The engine's waiting times, which tests shorten."""

    flush: float = 0.06  # streamed text is on disk this soon, plus the write itself
    stop_grace: float = 5  # from cancel to ending the process
    park: float = 90  # of silence before an idle agent's process is ended
    together: float = 30  # that a finished task waits for others to finish, so that they share one run
    notify_gather: float = 10  # that news waits for more news, or for the person to see it
    notify_rest: float = 20  # after a notification, before the next begins to gather
    awake_linger: float = 60  # that the machine stays awake after the last work
    idle_processes: int = 4  # beyond this many, the longest idle one is ended at once
    gather_turns: float = 1  # a result waits this long for those of workers that are still in their turn
    gather_checks: float = 15  # and this long for those of tasks that are being checked
