import sys


def main() -> None:
    # Hooks run on every prompt, so they skip even the command-line library.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from memhold.client.hooks.run import main as run_hook

        run_hook(sys.argv[2:])
    else:
        from memhold.cli.main import cli

        cli(prog_name="memhold")


if __name__ == "__main__":
    main()
