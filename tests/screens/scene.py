"""A busy afternoon, played through the real engine, git and ACP by a scripted agent."""

import asyncio
from functools import partial

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.conversations import MarkSeen, NewConversation, Rename, Send, WaitForTurn
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.library import SaveToolServer
from quarterdeck.api.methods.memory import WriteMemory
from quarterdeck.api.methods.projects import AddProject, SetProject
from quarterdeck.api.methods.requests import AddPermissionRule
from quarterdeck.api.methods.tasks import MergeTask, StartTask
from quarterdeck.api.methods.triggers import SaveTrigger
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.domain.triggers import ScheduleSource, TriggerSecrets, WebhookSource
from quarterdeck.text.i18n import language
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import until

CART = '''"""A customer's cart."""

from dataclasses import dataclass, field
from decimal import Decimal


@dataclass
class Cart:
    lines: list = field(default_factory=list)

    def total(self) -> Decimal:
        return sum(line.price * line.count for line in self.lines)
'''
CART_WITH_COUPONS = CART.replace("import Decimal\n", "import Decimal\n\nfrom shop.coupons import Coupon\n").replace(
    "\n    def total(self) -> Decimal:\n        return sum(line.price * line.count for line in self.lines)\n",
    """    coupon: Coupon | None = None

    def subtotal(self) -> Decimal:
        return sum(line.price * line.count for line in self.lines)

    def total(self) -> Decimal:
        subtotal = self.subtotal()
        if self.coupon is None or self.coupon.expired():
            return subtotal
        return max(Decimal(0), subtotal - self.coupon.discount(subtotal))
""",
)
COUPONS = '''"""Coupons take a share off the subtotal."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal


@dataclass(frozen=True)
class Coupon:
    code: str
    percent: int
    last_day: date

    def expired(self) -> bool:
        return date.today() > self.last_day

    def discount(self, subtotal: Decimal) -> Decimal:
        return round(subtotal * self.percent / 100, 2)
'''
WISH = "Checkout needs coupons and Apple Pay before Friday. Receipts round the tax wrongly too, and search is slow."
PLAN = """I split that into tasks that can run side by side:

- **T1** fixes the rounding in `shop/tax.py`. It is small, so it goes first.
- **T2** and **T3** add coupons and Apple Pay to checkout.
- **T4** and **T5** index the catalogue and test the whole flow.

**T6** documents coupons once T5 has passed."""
REPORT = """**T2 is ready for review**, and its check passed. The total never goes below zero:

```python
return max(Decimal(0), subtotal - self.coupon.discount(subtotal))
```

T4 and T5 both edit the fixtures, so merge them in that order. T3 is waiting for your permission."""
TASKS = {
    "Round tax once, on the total": [{"write": "shop/tax.py", "text": "RATE = 0.2\nPLACES = 2\n"}, {"say": "Done."}],
    "Add coupon codes to checkout": [
        {"gate": "coupons"},
        {"think": "The total is computed in one place, so the discount belongs there."},
        {"tool": "Search for total(", "kind": "search", "output": "shop/cart.py:11"},
        {"tool": "Read shop/cart.py", "kind": "read", "output": CART},
        {"tool": "Read shop/tax.py", "kind": "read", "output": "RATE = 0.2"},
        {"write": "shop/coupons.py", "text": COUPONS},
        {"write": "shop/cart.py", "text": CART_WITH_COUPONS},
        {"tool": "pytest -q", "kind": "execute", "output": "48 passed in 1.92s"},
        {"usage": 41_000, "size": 200_000, "cost": 0.42, "tokens": 41_000},
        {"say": "A cart now takes one `Coupon`. An expired one is ignored, and the total never goes below zero."},
    ],
    "Accept Apple Pay": [
        {"say": "The payment sheet needs Stripe's browser library."},
        {"ask": "npm install @stripe/stripe-js", "command": "npm install @stripe/stripe-js"},
    ],
    "Index the catalogue for search": [{"write": "shop/fixtures.py", "text": "BOOKS = 9\n"}, {"hang": True}],
    "Test checkout end to end": [{"write": "shop/fixtures.py", "text": "USERS = 2\n"}, {"hang": True}],
    "Document coupons": [],
}


THOUGHT = "These are separate files, apart from the docs."
CHINESE = {
    WISH: "周五之前，结账页要支持优惠券和 Apple Pay。另外收据的税额舍入有误，搜索也很慢。",
    THOUGHT: "除了文档，这几项改的都是不同的文件。",
    PLAN: """我把它拆成了可以并行的任务：

- **T1** 修正 `shop/tax.py` 里的舍入。改动很小，先做它。
- **T2** 和 **T3** 为结账页加入优惠券和 Apple Pay。
- **T4** 和 **T5** 为商品目录建索引，并测试完整流程。

**T6** 会在 T5 通过后编写优惠券文档。""",
    REPORT: """**T2 可以审阅了**，检查已通过。总价不会低于零：

```python
return max(Decimal(0), subtotal - self.coupon.discount(subtotal))
```

T4 和 T5 都改了测试数据，请按这个顺序合并。T3 正在等你授权。""",
    "Round tax once, on the total": "税额只在总价上舍入一次",
    "Add coupon codes to checkout": "结账时支持优惠券",
    "Accept Apple Pay": "接入 Apple Pay",
    "Index the catalogue for search": "为商品目录建立搜索索引",
    "Test checkout end to end": "结账流程的端到端测试",
    "Document coupons": "编写优惠券文档",
    "Checkout for Friday": "周五上线的结账功能",
    "When do sessions expire?": "登录状态多久过期？",
}


def said(text):
    """In the language that the window started in."""
    return CHINESE.get(text, text) if language() == "zh_CN" else text


def _specs():
    specs = [{"title": said(title), "brief": f"Your job: {title}."} for title in TASKS]
    specs[-1]["after"] = ["T5"]
    return specs


def _rules():
    delegate = [
        {"think": said(THOUGHT)},
        {"tool": "Read shop/cart.py", "kind": "read", "output": CART},
        {"mcp": "start_tasks", "arguments": {"tasks": _specs()}},
        {"usage": 23_000, "size": 200_000, "cost": 0.18, "tokens": 23_000},
        {"say": said(PLAN)},
        {"gate": "results"},  # so that they all come in one wake, and the picture is the same each time
    ]
    return [
        {"coordinator": True, "times": 1, "steps": delegate},
        {"coordinator": True, "steps": [{"say": said(REPORT)}]},
        *({"when": f"Your job: {title}", "steps": steps} for title, steps in TASKS.items()),
        {
            "when": said("When do sessions expire?"),
            "steps": [{"say": "After 30 days without a visit; see `shop/sessions.py`."}],
        },
        {"when": "tokens", "steps": [{"crash": "Error: the model's endpoint closed the connection"}]},
    ]


def task(link, title):
    return next((each for each in link.conversations.values() if each.task and each.title == said(title)), None)


async def add_agents(link, folder):
    agent = ScriptedAgent(folder / "agent", _rules())
    plain = ScriptedAgent(folder / "plain", without=["systemPrompt"])
    await asyncio.gather(
        link.call(AddAgent(name="scripted", command=agent.command())),
        link.call(AddAgent(name="plain", command=plain.command())),
    )
    return agent


async def add_project(link, folder, name):
    files = {"shop/cart.py": CART, "shop/tax.py": "RATE = 0.2\n", "Makefile": "test:\n\tpytest\n"}
    project = await link.call(AddProject(source=str(make_repository(folder / name, files))))
    return await until(lambda: link.projects.get(project.id))


async def furnish(link, project):
    """Fills the pages that `crowd` leaves empty."""
    notes = "# Decisions\n\n- Money is a `Decimal`, rounded **once**, on the total.\n"
    for text in (notes, notes + "- A cart takes one coupon.\n"):
        await link.call(WriteMemory(project=project.id, path="decisions.md", text=text))
    trigger = partial(SaveTrigger, project=project.id, instruction="Look into it.")
    await link.call(trigger(name="Audit", source=ScheduleSource(when="0 3 1 1 *")))
    await link.call(trigger(name="Errors", source=WebhookSource(port=0), secrets=TriggerSecrets(webhook="s" * 32)))
    await link.call(SaveToolServer(name="docs", command=["docs-server", "--stdio"]))
    await link.call(SetProject(project=project.id, key="coordinator_name", value="Ada"))


async def crowd(link, folder, agent, project):
    """Leaves a card in every lane. Returns once nothing more will change."""

    def reached(title, mark):
        return until(lambda: (found := task(link, title)) and found.mark == mark and found)

    def coordinator_rests():
        coordinator = link.conversations[link.projects[project.id].coordinator]
        return coordinator.turn == "idle" and not coordinator.queued

    await link.call(SetProject(project=project.id, key="check", value="git diff --check"))
    await link.call(SetProject(project=project.id, key="max_workers", value=5))
    await link.call(AddPermissionRule(project=project.id, pattern="npm run lint"))
    wish = await link.call(Say(project=project.id, text=said(WISH), agent="scripted"))
    await link.call(Rename(conversation=wish.conversation, title=said("Checkout for Friday")))
    first = await reached("Round tax once, on the total", "unread")
    await link.call(MergeTask(project=project.id, task=first.task.id))
    await until(lambda: task(link, "Test checkout end to end").task.warnings)
    await reached("Accept Apple Pay", "asking")
    agent.open_gate("coupons")
    await reached("Add coupon codes to checkout", "unread")
    agent.open_gate("results")
    await until(lambda: any("takes one `Coupon`" in text for text in agent.prompts()))

    chat = await link.call(NewConversation(project=project.id, agent="scripted"))
    sent = await link.call(Send(conversation=chat.id, text=said("When do sessions expire?")))
    await link.call(WaitForTurn(message=sent.message))
    await link.call(MarkSeen(conversation=chat.id))

    other = await add_project(link, folder, "design-system")
    spec = TaskSpec(title="整理颜色 tokens", brief="Tidy the colour tokens.", agent="scripted")
    await link.call(StartTask(project=other.id, spec=spec))
    await reached(spec.title, "failed")
    await add_project(link, folder, "mobile-app")
    await until(coordinator_rests)
