from tests.support.command_line import qd_inline  # noqa: F401


def test_usage_summary_and_rules_on_the_command_line(qd_inline):  # noqa: F811
    qd = qd_inline
    steps = [{"ask": "make"}, {"write": "a.txt", "text": "a"}, {"usage": 1, "tokens": 12_500}, {"say": "Done."}]
    qd.add_shop([{"steps": steps}])
    rule = qd.json("rule", "add", "shop", "make *")
    assert "Run make *" in qd.text("rule", "list")
    qd.json("project", "set", "shop", "max_daily_cost", "5")
    for cap in ("-1", "lots", "nan"):
        assert "max_daily_cost" in qd.error("project", "set", "shop", "max_daily_cost", cap)["message"]
    qd.json("task", "start", "shop", "Cart", "--brief", "Build it", "--agent", "scripted")
    qd.json("wait", "shop")

    usage = " ".join(qd.text("usage", "shop").split())
    assert "T1 Cart 12.5k unknown" in usage
    assert "unknown of $5.00 Not reported by scripted" in usage
    assert "1.2 万" in qd.text("usage", "shop", QUARTERDECK_LANG="zh_CN")
    assert qd.error("usage", "shop", "--days", "0")["code"] == "DAYS_OUT_OF_RANGE"
    assert "Waiting for you shop T1 Cart Ready for review" in " ".join(qd.text("summary").split())
    assert "No longer allowed" in qd.text("rule", "revoke", rule["id"])
    assert qd.json("rule", "list", "shop") == []
    assert qd.error("rule", "add", "shop", "make; rm *")["code"] == "RULE_INVALID"
    assert qd.json("agent", "retry", "scripted")["limited_until"] is None
