"""Triggers of the project "shop", and a sender of webhooks."""

import hashlib
import hmac

import aiohttp
import keyring
import pytest
from keyring.backends import fail

from quarterdeck.api.methods.triggers import GetTrigger, SaveTrigger, TriggerHistory
from quarterdeck.domain.triggers import TriggerSecrets, WebhookSource
from tests.support.engine import until

SECRET = "a-dummy-secret-for-tests"


@pytest.fixture(autouse=True)
def no_keyring(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    keyring.set_keyring(fail.Keyring())


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


async def post(url, body=b"{}", *, secret=SECRET, delivery=None, github=False, headers=None, **options):
    """Returns the status, and the answer's `status` or error code."""
    usual = {"Content-Type": "application/json", "X-Hub-Signature-256": signature(body, secret)}
    if delivery is not None:
        usual["X-GitHub-Delivery" if github else "Idempotency-Key"] = str(delivery)
    options.setdefault("data", body)
    async with aiohttp.request("POST", url, headers=usual | (headers or {}), **options) as response:
        answer = await response.json()
        return response.status, answer.get("status") or answer["error"]["code"]


class Shop:
    def __init__(self, deck):
        self.deck = deck

    async def add(self, source, name="watch", instruction="Look into it.", trigger=None, **secrets):
        words = {"name": name, "instruction": instruction, "trigger": trigger}
        return await self.deck.call(
            SaveTrigger(project="shop", source=source, secrets=TriggerSecrets(**secrets), **words)
        )

    async def add_webhook(self, name="watch", port=0):
        return await self.add(WebhookSource(port=port), name, webhook=SECRET)

    async def call(self, method, trigger="watch", **fields):
        return await self.deck.call(method(project="shop", trigger=trigger, **fields))

    async def history(self, trigger="watch"):
        """Oldest first."""
        return (await self.call(TriggerHistory, trigger, limit=1000))[::-1]

    async def until_history(self, holds, trigger="watch"):
        async def look():
            return history if holds(history := await self.history(trigger)) else None

        return await until(look)

    async def until_problem(self, code, trigger="watch"):
        async def look():
            problem = (await self.call(GetTrigger, trigger)).problem
            return (problem and problem.code) == code

        await until(look)

    async def restart(self):
        """Returns once the triggers listen again."""
        await self.deck.restart()
        for trigger in await self.deck.engine.triggers.of_project("shop"):
            await self.deck.engine.triggers._supervisor.first_try(trigger.id)

    def wakes(self):
        return [prompt for prompt in self.deck.agent.prompts() if "News since your last turn" in prompt]

    def files_holding(self, text):
        files = (path for path in self.deck.home.rglob("*") if path.is_file())
        return [path for path in files if text.encode() in path.read_bytes()]
