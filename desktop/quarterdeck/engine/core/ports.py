"""The ports that are set aside for projects' servers."""

PROJECT_PORTS = range(18_200, 32_000)  # below the range from which systems pick a client's port
