"""`rareclass demo`."""

import typer

from rareclass.cli import options
from rareclass.cli.running import Outputs, plain_messages, progress_bar

_INTRODUCTION = """\
Whose diabetes will have advanced the most in a year? The data, which come with
scikit-learn, are ten measurements of 442 patients (Efron et al., 2004).
"""


def demo(
    context: typer.Context,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Compare the default methods on real data that comes with scikit-learn."""
    import numpy as np
    from sklearn.datasets import load_diabetes

    from rareclass.evaluation import compare

    with plain_messages():
        outputs = Outputs(json, report)
        outputs.check()
        print(_INTRODUCTION, flush=True)
        X, progression = load_diabetes(return_X_y=True, scaled=False)
        y = np.where(progression > np.quantile(progression, 0.9), "worst tenth", "others")
        with progress_bar() as progress:
            comparison = compare(
                X,
                y,
                folds=5,
                random_state=seed,
                n_jobs=jobs,
                checkpoint=False,
                name="diabetes",
                progress=progress,
            )
        outputs.deliver(comparison, context)
    print("On your own table: rareclass compare FILE --target COLUMN")
