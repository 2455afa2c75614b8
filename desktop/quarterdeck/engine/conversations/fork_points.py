"""Finds where to fork a session when the agent did not say so during the turn.

In protocol v1, Codex reports no point for the first message after its process starts. A replay has them all.
"""

from pathlib import Path

from quarterdeck.agents.catalogue import quirks_of
from quarterdeck.agents.session import SessionSpec
from quarterdeck.domain.agents import Handshake
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import ForkPoint, Text, Update
from quarterdeck.engine.core.core import Core
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx


def replay_has_points(row: ConversationRow, handshake: Handshake) -> bool:
    """A sandboxed session is kept where a process outside does not find it."""
    return quirks_of(handshake.program).replays_fork_points and not row.sandboxed


async def point_from_replay(core: Core, row: ConversationRow, position: int) -> str | None:
    """It ends the conversation's turn and process, since two processes must never share a session."""

    def read(tx: Tx) -> tuple[str, list[int]]:
        transcript = Transcript(tx, row.id)
        text = transcript.body(transcript.get(position)).strip()
        prompts = transcript.of_roles("user", "brief")
        return text, [each.position for each in prompts if _ends_in(transcript.body(each), text)]

    text, positions = await core.store.read(read)
    folder = Path(row.folder or "")
    await core.turns.stop(row.id)
    async with core.sessions.alone(row.id):
        await core.sessions.close(row.id)
        try:
            async with core.agents.briefly(row.agent, folder) as connection:
                history = await connection.history(row.session or "", SessionSpec(folder, "read_only"))
        except KnownError:
            return None
    points = _points_of(text, history)
    # The same words may have been sent several times. Unless both sides count alike, a point could be another's.
    return points[positions.index(position)] if len(points) == len(positions) else None


def _ends_in(prompt: str, text: str) -> bool:
    """The engine may have put paragraphs of its own in front."""
    return f"\n\n{prompt.strip()}".endswith(f"\n\n{text}")


def _points_of(text: str, history: list[Update]) -> list[str | None]:
    """For each prompt with this text, the point that is reported straight after it."""
    return [
        following.id if isinstance(following, ForkPoint) else None
        for update, following in zip(history, [*history[1:], None], strict=False)
        if isinstance(update, Text) and update.role == "user" and _ends_in(update.text, text)
    ]
