"""The process of one run that `kesou schedule` has started: `python -m kesou.flows.deployed_run FLOW RUN_ID`."""

import os
import signal
import sys
from functools import partial
from uuid import UUID

from kesou.messages import follow_locale, localised
from kesou.processes import EXIT_SECONDS, die_with_parent, exit_within, trim_startup

if __name__ == "__main__":
    die_with_parent(stop=partial(os.kill, os.getpid(), signal.SIGTERM))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    trim_startup()
    follow_locale()
    from kesou.flows import pipeline
    from kesou.flows.notify import describe
    from kesou.flows.run_context import Launch, current_launch

    # The address holds a token, so it is not among the run's parameters.
    current_launch.set(shared := Launch(os.environ.pop("KESOU_NOTIFY")))
    shared.perform(getattr(pipeline, sys.argv[1]), UUID(sys.argv[2]))
    exit_within(EXIT_SECONDS, status := int(bool(shared.error or not shared.has_begun)))
    sys.exit(f"kesou: {localised(describe(shared.error)[1])}" if isinstance(shared.error, Exception) else status)
