import asyncio

from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.api.methods.conversations import Delete
from quarterdeck.api.methods.search import Search
from quarterdeck.domain.fences import fenced, from_engine
from quarterdeck.domain.projects import Repository
from quarterdeck.store.entries import Transcript
from quarterdeck.store.search import index_some, search
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from tests.support.examples import examples

SENTENCE = "请修复login页面的登录问题"


async def test_search_finds_chinese_mixed_text_punctuation_and_tool_output(deck):
    steps = [
        {"tool": "Run tests", "output": 'E: a->b["c"] 100% NOT ok*'},
        {"tool": "Dump", "output": "filler ", "repeat": 200_000},
        {"stream": 5000, "text": "x" * 60 + " line{n} "},
    ]
    deck.agent.script([{"steps": steps}])
    await deck.add_project()
    chat = await deck.chat()
    await deck.send(chat, SENTENCE)
    await deck.engine.search.catch_up()

    async def found(text):
        return [hit.position for hit in await deck.call(Search(text=text))]

    for text in ("登录", "login", "登录问题", "请", "LOGIN页", "n页", "ogi", "问题 修复"):
        assert await found(text) == [0], text
    for text in ('->b["c"]', "100%", "NOT ok*", '"', "run tests"):
        assert await found(text) == [1], text
    assert (await found("filler"), await found("line4999")) == ([2], [3])
    for text in ("录登", "login 注销", "100_", "  ", "a OR b"):
        assert await found(text) == [], text
    assert (await deck.call(Search(text="登录")))[0].text == SENTENCE
    await deck.call(Delete(conversation=chat))
    assert await found("登录") == []


async def test_the_engines_own_messages_come_last_and_without_their_tags(deck):
    await deck.add_project()
    chat = await deck.chat()
    news = from_engine(fenced("report", "coupon news"))
    entries = [("user", "coupon"), ("brief", "coupon"), ("wake", news), ("brief", news), ("notice", "coupon")]
    for role, text in entries:
        await deck.engine.store.write(lambda tx, role=role, text=text: Transcript(tx, chat).add(role, text))
    await deck.engine.search.catch_up()
    assert [hit.position for hit in await deck.call(Search(text="coupon"))] == [1, 0, 4, 3, 2]
    assert [hit.position for hit in await deck.call(Search(text="coupon", limit=2))] == [1, 0]
    assert await deck.call(Search(text="quarterdeck")) == []


async def test_search_agrees_with_reading_every_entry(tmp_path):
    store, loop = await Store.open(tmp_path), asyncio.get_running_loop()
    project = ProjectRow(name="p", repositories=[Repository(name="p", path="/p", base="main")])
    await store.write(lambda tx: tx.insert(project))
    texts = st.text(st.sampled_from("abAß登录é\"'*(\\-%\x01\n 😀"), max_size=12)

    @examples(150)
    @given(st.lists(st.tuples(texts, texts), max_size=6), texts.map(lambda text: text[:4]))
    def agrees(bodies, query):
        def run(tx):
            row = tx.insert(ConversationRow(project=project.id, agent="a", assignee="a"))
            transcript = Transcript(tx, row.id)
            for start, _ in bodies:
                transcript.add("agent", start)
            index_some(tx)
            for position, (_, end) in enumerate(bodies):
                transcript.grow(position, end)
            before = search(tx, query, project=None, conversation=row.id, limit=10)
            index_some(tx)
            after = search(tx, query, project=None, conversation=row.id, limit=10)
            return [sorted(match.entry.position for match in matches) for matches in (before, after)]

        terms = query.casefold().split()
        expected = [n for n, body in enumerate(bodies) if terms and all(t in "".join(body).casefold() for t in terms)]
        assert asyncio.run_coroutine_threadsafe(store.write(run), loop).result() == [expected, expected]

    try:
        await asyncio.to_thread(agrees)
    finally:
        await store.close()
