"""The `evalign` program."""

import gc
import sys


def main() -> None:
    # At its default of 700, the collector spends a tenth of a run on objects that are in use.
    gc.set_threshold(150_000)
    try:
        from evalign.cli.main import main as run_command
        from evalign.cli.streams import guarded_streams

        with guarded_streams():
            run_command()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Collecting at exit would take a tenth of a short command's time.


if __name__ == "__main__":
    main()
