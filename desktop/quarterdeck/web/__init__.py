"""The web client: one more client of the engine's API, in a process of its own, for phones and browsers.

Pages are rendered here and streamed to a small script. Templates, style and script are in `resources/web/`.
"""
