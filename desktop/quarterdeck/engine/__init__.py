"""The headless engine, one service a job.

`Core` runs agents: sessions, turns, transcripts and requests. Each feature is a `Service` built on it in
`engine.py`, and takes part in turns through `hooks.py` and a `TurnPolicy`. A rule that must hold across a crash is a
plain function of a transaction (`Tx`), so that several can be joined in one `store.write`.
"""
