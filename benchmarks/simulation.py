"""Do the intervals cover, and do the tests keep to 5%? Seeded; exits 1 if a target is missed.

A line has 1 + Poisson(19) syllables, each wrong with the line's own probability, which follows a
beta distribution around the system's rate. Both true rates are therefore the system's rate.
"""

import argparse
import csv
import functools
import re
import sys
import warnings

import numpy as np
import workloads

import tibwer

RATE = 0.15
CONCENTRATION = 200  # of the beta distribution: lines differ by about 2.5 points before chance
SPEAKERS, LINES_EACH, SPEAKER_SD = 20, 30, 0.02
SPEAKER_OF_LINE = np.repeat(np.arange(SPEAKERS), LINES_EACH)


def line_lengths(rng, lines):
    return 1 + rng.poisson(19, lines)


def system(rng, lengths, rates=RATE):
    """A scored system. Only substitutions are made, so the edit counts are those drawn."""
    chances = rng.beta(rates * CONCENTRATION, (1 - rates) * CONCENTRATION, len(lengths))
    wrong = rng.binomial(lengths, chances).tolist()
    predictions = ["ཁ་" * k + "ཀ་" * (n - k) for k, n in zip(wrong, lengths.tolist(), strict=True)]
    return tibwer.ser(predictions, ["ཀ་" * n for n in lengths.tolist()])


def speaker_system(rng, lengths):
    return system(rng, lengths, rng.normal(RATE, SPEAKER_SD, SPEAKERS)[SPEAKER_OF_LINE])


def covers(result, truth=RATE, **options):
    _, low, high = tibwer.bootstrap_ci(result, **options)
    return low <= truth <= high


def covers_by_method(result, count, least, **options):
    return {
        (f"{count} groups, percentile", 0, 100): covers(result, interval="percentile", **options),
        (f"{count} groups, jackknife", least, 100): covers(result, **options),
    }


def differs(table):
    return any(pair["significant"] for pair in table.comparisons())


def independent_lines(rng, **options):
    result = system(rng, line_lengths(rng, 500))
    return {
        ("macro interval covers", 93, 97): covers(result, **options),
        ("micro interval covers", 93, 97): covers(result, statistic="micro", **options),
        ("macro BCa interval covers", 93, 97): covers(result, interval="bca", **options),
    }


def equal_systems_with_speakers(rng, **options):
    lengths = line_lengths(rng, len(SPEAKER_OF_LINE))
    a, b = speaker_system(rng, lengths), speaker_system(rng, lengths)
    grouped = {"groups": SPEAKER_OF_LINE, **options}
    return {
        ("significant, without groups", 0, 100): tibwer.compare(a, b, **options)["significant"],
        ("significant, with groups", 0, 6.5): tibwer.compare(a, b, **grouped)["significant"],
        ("interval covers, without groups", 0, 100): covers(a, **options),
    }


def few_lines(rng, **options):
    """A table takes the jackknife below 10 lines, where `bootstrap_ci` keeps the percentiles."""
    found = {}
    for count in (3, 6, 9):
        result = system(rng, line_lengths(rng, count))
        (row,) = tibwer.rank({"only": result}, **options).records()
        found[f"{count} lines, percentile", 0, 100] = covers(result, statistic="micro", **options)
        found[f"{count} lines, in a table", 93, 100] = row["ci_low"] <= RATE <= row["ci_high"]
    return found


def detectable_difference(rng, **options):
    """One of some equal systems is made worse by the difference that their ranking can detect."""
    found = {}
    for name, count, groups in (
        ("2 systems", 2, None),
        ("5 systems", 5, None),
        ("2 systems, 20 speakers", 2, SPEAKER_OF_LINE),
    ):
        lengths = line_lengths(rng, len(SPEAKER_OF_LINE))

        def drawn(rate=RATE, groups=groups, lengths=lengths):
            varied = rng.normal(rate, SPEAKER_SD, SPEAKERS)[groups] if groups is not None else rate
            return system(rng, lengths, varied)

        stated = None
        while not stated:
            systems = {k: drawn() for k in range(count)}
            stated = re.search(r"of (\S+) points", tibwer.rank(systems, groups, **options).note)
        systems = {k: drawn(RATE + float(stated[1]) / 100 * (k == 1)) for k in range(count)}
        pairs = tibwer.rank(systems, groups, **options).comparisons()
        (pair,) = (p for p in pairs if {p["system_a"], p["system_b"]} == {0, 1})
        found[f"found, {name}", 74, 86] = pair["significant"]
    return found


def few_speakers(rng, **options):
    lines = SPEAKER_OF_LINE
    rates = speaker_system(rng, line_lengths(rng, len(lines))).rates
    found = {}
    for count in (2, 4, 6, 10, 20):
        few = lines < count
        found |= covers_by_method(rates[few], count, 93, groups=lines[few], **options)
    return found


@functools.cache
def garchen():
    """Each system's syllable error rates, and the rows of each recording."""
    references, outputs = workloads.systems()
    with open(workloads.DATA / "asr" / "garchen.csv", encoding="utf-8", newline="") as file:
        names = np.array([row["original_id"] for row in csv.DictReader(file)])
    rates = [tibwer.ser(texts, references).rates for texts in outputs.values()]
    return rates, [np.flatnonzero(names == name) for name in np.unique(names)]


def real_recordings(rng, **options):
    """Recordings are drawn with replacement, so that the true rate is that of all 38."""
    systems, recordings = garchen()
    rates, found = systems[rng.integers(len(systems))], {}
    for count in (4, 6, 10, 20):
        drawn = [rates[recordings[k]] for k in rng.integers(len(recordings), size=count)]
        groups = np.repeat(range(count), list(map(len, drawn)))
        found |= covers_by_method(
            np.concatenate(drawn), count, 0, truth=rates.mean(), groups=groups, **options
        )
    return found


def ten_equal_systems(rng, **options):
    lengths = line_lengths(rng, 200)
    pairs = tibwer.rank({k: system(rng, lengths) for k in range(10)}, **options).comparisons()
    return {
        ("some raw p is below 0.05", 0, 100): any(pair["p_permutation"] < 0.05 for pair in pairs),
        ("rank finds a difference", 0, 6.5): any(pair["significant"] for pair in pairs),
    }


def slices_and_a_baseline(rng, **options):
    """Any difference found among these four systems is false."""
    lengths = line_lengths(rng, 150)
    lines = {k: system(rng, lengths) for k in range(4)}
    long = line_lengths(rng, len(SPEAKER_OF_LINE))
    speakers = {k: speaker_system(rng, long) for k in range(4)}
    grouped = {"groups": SPEAKER_OF_LINE, **options}
    tables = {
        "in any of 3 slices": tibwer.breakdown(lines, lengths, quantiles=3, **options),
        "against a baseline": tibwer.rank(lines, baseline=0, **options),
        "in any slice, against a baseline": tibwer.breakdown(
            lines, lengths, quantiles=3, baseline=0, **options
        ),
        "in any of 3 slices, with groups": tibwer.breakdown(speakers, long, quantiles=3, **grouped),
        "against a baseline, with groups": tibwer.rank(speakers, baseline=0, **grouped),
    }
    return {(name, 0, 5): differs(table) for name, table in tables.items()}


CASES = {
    case.__name__: case
    for case in (
        independent_lines,
        equal_systems_with_speakers,
        few_lines,
        detectable_difference,
        few_speakers,
        real_recordings,
        ten_equal_systems,
        slices_and_a_baseline,
    )
    if workloads.REAL or case is not real_recordings
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--iterations", type=int, default=2000)
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    arguments = parser.parse_args()
    # These cases provoke the warnings on purpose.
    warnings.simplefilter("ignore", tibwer.ScoringWarning)
    missed = False
    for case in map(CASES.get, arguments.case or CASES):
        rng = np.random.default_rng(2026)
        trials = [
            case(rng, n_iterations=arguments.iterations, seed=seed)
            for seed in range(arguments.trials)
        ]
        print(f"\n{case.__name__.replace('_', ' ')}, {len(trials)} trials")
        for key in trials[0]:
            name, least, most = key
            percent = 100 * np.mean([trial[key] for trial in trials])
            error = np.sqrt(percent * (100 - percent) / len(trials))
            met = least <= percent <= most
            missed |= not met
            target = f"target {least} to {most}: {'met' if met else 'MISSED'}"
            target *= (least, most) != (0, 100)
            print(f"  {name:<34}{percent:5.1f}% ± {error:.1f}  {target}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
