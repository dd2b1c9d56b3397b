"""The statistics against tibetan-wer's. Needs tibetan-wer[fast], and takes about two minutes."""

import itertools
import random
import sys

import workloads
from timing import race, run_process, show

import tibwer
import tibwer_stats


def two_systems(sentences):
    """Two results on the same references, drawn from the lines of all pairs of systems."""
    references, outputs = workloads.systems()
    outputs = list(outputs.values())
    rng = random.Random(0)
    rows = rng.choices(range(len(references)), k=sentences)
    drawn = [references[row] for row in rows]
    return [tibwer.ser([rng.choice(outputs)[row] for row in rows], drawn) for _ in range(2)]


def ranking(tibetan_wer):
    references, outputs = workloads.systems()
    ours = {name: tibwer.ser(texts, references) for name, texts in outputs.items()}
    theirs = [tibetan_wer.ser(texts, references, detail="rates") for texts in outputs.values()]
    pairs = list(itertools.combinations(theirs, 2))
    calls = {
        "tibwer": lambda: tibwer.rank(ours),
        f"tibetan-wer, {len(pairs)} calls": lambda: [tibetan_wer.compare(*pair) for pair in pairs],
    }
    show(f"Ranking {len(ours)} systems", race(calls))


def sharing(tibetan_wer):
    references, outputs = workloads.systems()
    metrics = [
        {name: tibwer.score(texts, references, metric) for name, texts in outputs.items()}
        for metric in ("ser", "cer", "stack")
    ]

    def apart():
        return list(map(tibwer.rank, metrics))

    calls = {"tibwer": tibwer_stats.sharing_draws()(apart), "without shared draws": apart}
    show(f"Ranking {len(outputs)} systems by three metrics", race(calls))


def analyses(tibetan_wer):
    """From the texts, so that the time includes scoring. The target is 2 s."""
    references, outputs = workloads.systems()
    units = tibwer.syllable_segment(" ".join(references))
    terms = ["་".join(units[start : start + 2]) for start in range(0, 10_000, 100)]
    options = {"diff": {"baseline": next(iter(outputs))}, "terms": {"terms": terms}}

    def all_five(metric):
        experiment = tibwer.Experiment(outputs, references)
        for name in tibwer_stats.ANALYSES:
            experiment.analysis(name, metric, **options.get(name, {}))

    calls = {"tibwer": lambda: all_five("ser"), "tibwer, by CER": lambda: all_five("cer")}
    show(f"All five analyses of {len(outputs)} systems", race(calls, seconds=3))


def voting(tibetan_wer):
    """The target is 10 s."""
    systems = [
        list(itertools.islice(itertools.cycle(texts), 20_000))
        for texts in workloads.systems()[1].values()
    ]
    calls = {"tibwer": lambda: tibwer.consensus(systems)}
    show(f"Consensus of {len(systems)} systems by 20,000 utterances", race(calls, seconds=12))


def large_corpus(tibetan_wer):
    a, b = two_systems(1_000_000)
    for name, results in (("bootstrap_ci", [a]), ("compare", [a, b])):
        ours, theirs = getattr(tibwer, name), getattr(tibetan_wer, name)
        tenth = [result.rates[:100_000] for result in results]
        calls = {
            "tibwer": lambda: ours(*results),  # noqa: B023
            "tibwer, micro": lambda: ours(*results, statistic="micro"),  # noqa: B023
            "tibetan-wer, on a tenth of them": lambda: theirs(*tenth),  # noqa: B023
        }
        show(f"{name} on 1,000,000 sentences", race(calls))
    _, megabytes = run_process(sys.executable, __file__, "--memory")
    print(f"  peak of a process that scores and runs both: {megabytes:.0f} MB")


def profile(tibetan_wer):
    pairs = workloads.utterances()
    calls = {
        "tibwer": lambda: tibwer.error_profile(*pairs),
        'tibetan-wer, backend="fast"': lambda: tibetan_wer.error_profile(*pairs, backend="fast"),
    }
    show("Character-level error_profile on the utterances", race(calls, seconds=2))


def main():
    if "--memory" in sys.argv:
        a, b = two_systems(1_000_000)
        tibwer.bootstrap_ci(a)
        tibwer.compare(a, b)
        return
    import tibetan_wer

    print("real data" if workloads.REAL else "generated data")
    for benchmark in (ranking, sharing, analyses, voting, profile, large_corpus):
        benchmark(tibetan_wer)


if __name__ == "__main__":
    main()
