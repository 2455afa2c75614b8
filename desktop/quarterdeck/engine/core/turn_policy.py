"""What differs between a coordinator's turns, a worker's and an ordinary conversation's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from quarterdeck.agents.session import Access
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.transaction import Tx

Verdict = Literal["allow", "refuse", "ask"]


@dataclass(frozen=True)
class SessionSettings:
    """How a session is opened. A live session whose settings have changed is opened again before its next turn."""

    access: Access
    system_prompt: str | None = None
    own_tools: bool = False
    persons_tools: bool = False
    leads: bool = False  # agents list our tools once, and the coordinator in charge has more than a fork
    start_in: str = ""  # where the agent starts, within the conversation's folder
    confinement: tuple[str | None, ...] = ()  # the project's, added by `Sessions`


@dataclass
class Outcome:
    """How a turn ended."""

    stop_reason: str = "cancelled"
    stopped: bool = False  # by `Turns.stop`, as opposed to an agent that says "cancelled"
    trouble: Trouble | None = None
    details: str = ""  # shown under the trouble, such as the end of stderr
    tokens: int | None = None

    @property
    def completed(self) -> bool:
        return self.trouble is None and not self.stopped


class TurnPolicy:
    """Methods that take a `Tx` run inside the transaction that starts or ends the turn."""

    def session_settings(self, tx: Tx, row: ConversationRow) -> SessionSettings:
        raise NotImplementedError

    def receiving(self, tx: Tx, row: ConversationRow) -> None:
        """The person is sending it a message, or resuming it. A KnownError refuses that."""

    def replaced(self, tx: Tx, old: ConversationRow, new: ConversationRow) -> None:
        """The person edited an earlier message, so `new` goes on in place of `old`."""

    def may_start(self, tx: Tx, row: ConversationRow) -> bool:
        """Asked when a message is queued. After a no, call `Turns.kick` once the answer may have changed."""
        return True

    def own_message(self, tx: Tx, row: ConversationRow) -> MessageRow | None:
        """Asked when none is queued."""
        return None

    def started(self, tx: Tx, row: ConversationRow) -> None:
        """The turn is claimed."""

    async def before_turn(self, row: ConversationRow) -> None:
        """Makes the folder ready. A KnownError fails the turn."""

    async def preface(self, row: ConversationRow) -> str:
        """Goes before the message. `row.introduced` is false for a session's first."""
        return ""

    async def after_turn(self, row: ConversationRow, outcome: Outcome) -> None:
        """The agent has stopped, and the card still shows the turn. Not called when the engine died."""

    def ended(self, tx: Tx, row: ConversationRow, message: MessageRow, outcome: Outcome) -> None:
        """Called for every turn, those found dead after a restart included."""

    async def after_late_output(self, row: ConversationRow) -> None:
        """The agent did something outside any turn, and has gone quiet again."""

    async def judge(self, row: ConversationRow, ask: PermissionAsk) -> Verdict:
        return "ask"

    def writable(self, row: ConversationRow, path: str) -> Path:
        return inside_folder(row, path)


def inside_folder(row: ConversationRow, path: str) -> Path:
    """`path` with links resolved, if that is within the conversation's folder."""
    if row.folder is not None and "\0" not in path:
        folder = Path(row.folder).resolve()
        resolved = (folder / path).resolve()
        if resolved.is_relative_to(folder) and ".git" not in map(str.lower, resolved.relative_to(folder).parts):
            return resolved
    raise KnownError("conversations.OUTSIDE_FOLDER", path=path)
