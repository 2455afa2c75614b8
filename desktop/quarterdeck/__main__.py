"""The `quarterdeck` program."""

import sys


def main() -> int:
    arguments = sys.argv[1:]
    # These run often, and for no person, so they skip the command line's machinery.
    if arguments[:1] == ["relay"]:
        from quarterdeck.bridges import relay

        return relay.main(arguments[1:])
    if arguments[:1] == ["confine"]:
        from quarterdeck.system.sandbox import confine

        return confine.main(arguments[1:])
    if arguments == ["deliver"]:
        from quarterdeck.delivery.main import main as deliver

        return deliver()
    if arguments == ["web", "serve"]:
        from quarterdeck.web.main import main as serve_web

        return serve_web()
    if arguments[:1] == ["demo-agent"]:
        from quarterdeck.demo import player

        return player.main(arguments[1:])
    if arguments[:1] == ["adapter"] and arguments[1:] and arguments[1].isalpha() and arguments[2:3] in ([], ["--"]):
        from quarterdeck.adapters.main import main as serve

        return serve(arguments[1], arguments[3:])

    from quarterdeck import programs  # noqa: F401 - registers its commands
    from quarterdeck.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    sys.exit(main())
