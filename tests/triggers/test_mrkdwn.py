import pytest

from quarterdeck.engine.triggers.mrkdwn import to_mrkdwn


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("**bold**, *leaning*, ~~gone~~ and `a < **b**`", "*bold*, _leaning_, ~gone~ and `a &lt; **b**`"),
        ("## The **cause**\nOne\ntwo", "*The cause*\n\nOne\ntwo"),
        ("[the log](https://example.test/?a=1&b=2|c)", "<https://example.test/?a=1&amp;b=2%7Cc|the log>"),
        ("- one\n  - inner\n- two\n\n3. three\n4. four", "• one\n    • inner\n• two\n\n3. three\n4. four"),
        ("```python\nif a > b:\n    pass\n```", "```\nif a &gt; b:\n    pass\n```"),
        ("> quoted\n> twice", "> quoted\n> twice"),
        ("| a | b |\n|---|---|\n| 1 | **2** |", "a | b\n1 | *2*"),
        (
            "<!channel> <@U1> [all](!here) &lt;!everyone&gt;",
            "&lt;!channel&gt; &lt;@U1&gt; all (!here) &lt;!everyone&gt;",
        ),
    ],
)
def test_markdown_is_written_as_slack_reads_it_and_calls_nobody(markdown, expected):
    assert to_mrkdwn(markdown) == expected
