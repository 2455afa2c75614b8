"""The checkouts in which the engine runs checks and hooks. `service.CheckFolders` is the way in."""
