"""Stands between a client and a program that speaks ACP itself. What a subclass does not change passes through."""

import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from quarterdeck.adapters.program import START_SECONDS, Child, Program
from quarterdeck.adapters.wire import (
    MALFORMED,
    PROTOCOL,
    Json,
    error_object,
    read_messages,
    standard_input,
    write_message,
)
from quarterdeck.domain.errors import KnownError

_OWN_ID = "quarterdeck/initialize"


class Proxy:
    """Handles messages from both sides one at a time, in the order in which they came."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._child: Child | None = None
        self._work: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._requests: dict[object, Json] = {}  # the client's open ones, by id
        self._status: int | None = None

    def on_request(self, method: str, params: Json) -> Json | None:
        """Returns the answer, or None to pass the request on. It may change `params`."""
        raise NotImplementedError

    def on_result(self, method: str, params: Json, result: Json) -> None:
        """May change the result of a request that was passed on, or raise KnownError in its place."""

    def on_call(self, method: str, params: Json) -> None:
        """May change a request or notification from the program."""

    def serve(self) -> int:
        threading.Thread(target=self._read_client, daemon=True).start()
        try:
            while self._status is None:
                self._work.get()()
        finally:
            self.stop()
        return self._status

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        """Goes on passing messages meanwhile. It returns either way when the time is up."""
        deadline = time.monotonic() + seconds
        with suppress(queue.Empty):
            while not condition() and self._status is None:
                self._work.get(timeout=max(deadline - time.monotonic(), 0))()

    def start(self, greeting: Json, arguments: list[str], cwd: str | None = None) -> Json:
        """Starts the program in place of any earlier copy, and returns its answer to `initialize`."""
        self.stop()
        answers: queue.SimpleQueue[Json] = queue.SimpleQueue()

        def on_message(message: Json) -> None:
            if message.get("id") == _OWN_ID:
                answers.put(message)
            else:
                self._work.put(partial(self._from_program, message))

        def on_end() -> None:
            answers.put({})
            self._work.put(lambda: self._ended(child))

        child = Child(self.program, arguments, on_message=on_message, on_end=on_end, cwd=cwd)
        params = greeting | {"protocolVersion": PROTOCOL}
        child.send({"jsonrpc": "2.0", "id": _OWN_ID, "method": "initialize", "params": params})
        try:
            answer = answers.get(timeout=START_SECONDS)
        except queue.Empty:
            answer = {}
        result = answer.get("result")
        if not isinstance(result, dict) or result.get("protocolVersion") != PROTOCOL:
            child.stop()
            self.program.check_version()
            raise self.program.not_understood(str(answer)) if answer else self.program.not_started(child.last_words)
        self._child = child
        return result

    def stop(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None

    def _read_client(self) -> None:
        for message in read_messages(standard_input()):
            self._work.put(partial(self._from_client, message))
        self._work.put(partial(self._leave, 0))

    def _ended(self, child: Child) -> None:
        if child is self._child:
            self._leave(abs(child.stop()) or 1)  # so the client sees the crash as it would without us

    def _leave(self, status: int) -> None:
        self._status = status

    def _from_client(self, message: Json) -> None:
        if "method" in message and "id" in message:
            try:
                self._request(message)
            except KnownError as error:
                self._answer(message, error=error_object(error))
            except MALFORMED as error:
                self._answer(message, error=error_object(KnownError("adapters.PARAMS_INVALID", cause=repr(error))))
        elif self._child:
            self._child.send(message)

    def _request(self, message: Json) -> None:
        result = self.on_request(message["method"], message.setdefault("params", {}))
        if result is not None:
            self._answer(message, result=result)
        elif self._child:
            self._requests[message["id"]] = message
            self._child.send(message)
        else:
            raise KnownError("adapters.PARAMS_INVALID", cause=f"{message['method']} before initialize")

    def _answer(self, request: Json, **outcome: Json) -> None:
        write_message(sys.stdout.buffer, {"jsonrpc": "2.0", "id": request["id"], **outcome})

    def _from_program(self, message: Json) -> None:
        try:
            if "method" in message:
                self.on_call(message["method"], message.get("params") or {})
            elif (request := self._requests.pop(message.get("id"), None)) and "result" in message:
                self.on_result(request["method"], request["params"], message["result"])
        except KnownError as error:
            message = {"jsonrpc": "2.0", "id": message["id"], "error": error_object(error)}
        except MALFORMED as error:
            print(f"Passed on a message that was not understood: {error!r}", file=sys.stderr)
        write_message(sys.stdout.buffer, message)
