"""The main window: its sidebar, its keys, and the pages that put the other folders' views together."""
