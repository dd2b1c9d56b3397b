"""What makes the command exit with 1."""

from argparse import Namespace

from tibwer.experiment.findings import Experiment, Scores


def failed_gates(args: Namespace, experiment: Experiment) -> list[str]:
    first = experiment.subjects[0]
    failures = []
    for scores in experiment.scores:
        for name in experiment.subjects:
            rate = scores.results[name].micro
            if args.fail_above is not None and not rate <= args.fail_above:
                state = f"{rate:.6g}, above" if rate >= 0 else "undefined, so not within"
                failures.append(f"{name}: micro {scores.title} is {state} {args.fail_above:g}")
        if args.fail_if_worse:
            failures += [
                f"{first} is significantly worse than {better} in {scores.title}"
                for better in _better_than(first, scores)
            ]
    return failures


def _better_than(system: str, scores: Scores) -> list[str]:
    ordered = [
        (pair["a"], pair["b"]) if pair["delta"] < 0 else (pair["b"], pair["a"])
        for pair in scores.comparisons()
        if pair["significant"]
    ]
    return [better for better, worse in ordered if worse == system]
