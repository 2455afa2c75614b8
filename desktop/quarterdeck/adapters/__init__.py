"""Our own ACP adapters, for agents that lack a system prompt or read-only limits: `quarterdeck adapter NAME`.

One runs for every such agent, so they import little.
"""
