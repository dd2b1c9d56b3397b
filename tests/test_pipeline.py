"""What holds across the distributions because there is one pipeline."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
import tibwer.extend
from tibwer.scoring.metrics import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")

# What normalisation splits, joins, reorders and removes.
STACKS = ["\u0f43\u0f72", "ཀ\u0f73", "ཀ\u0f74\u0f71", "ཀ\u0f7c\u0f7c", "e\u0301", "é", "ཧཿ", "<x>"]
PARTS = [*"ཀཁགངས་་་༌།༈༎༡  \n\u200bK", *STACKS, "ངའི", "བོད་"]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), max_size=3)
STEPS = {"ignore": "<.*?>", "form": "NFKD", "spaces": "collapse", "collapse_tseks": True}
NORMALIZATIONS = [False, True, STEPS, "speech", "graphical", "bdrc"]
LOCAL = [record.name for record in METRICS if "model" not in record.shared]


def letters(text):
    return Counter("".join(tibwer.syllable_segment(text)))


@pytest.mark.parametrize("normalize", NORMALIZATIONS, ids=lambda n: str(n)[:9])
@pytest.mark.parametrize("metric", LOCAL)
@settings(max_examples=40)
@given(texts=TEXTS, noise=st.text("ཀ\u0f72\u0f73\u0fb2་༎ <>", max_size=9))
def test_spans_are_ordered_and_cut_the_given_text_at_the_unit(metric, normalize, texts, noise):
    scorer = tibwer.Scorer(metric, normalize=normalize)
    normalizer = tibwer.extend.make_normalizer(normalize)
    clean = normalizer.prediction if normalizer else str
    tokens = scorer.tokens([*texts, noise], "prediction")
    for row, text in enumerate(tokens.texts):
        spans, inner = tokens.spans[tokens.of(row)], tokens.normalized_spans[tokens.of(row)]
        assert all(a <= b for a, b in pairwise([0, *spans.ravel(), len(text)]))
        scored = [tokens.normalized[row][start:end] for start, end in inner]
        if scorer.segmenter.unit != "wer" or metric == "whitespace":
            assert scored == tokens[row]
        cuts = [text[start:end] for start, end in spans]
        if text == tokens.normalized[row]:
            assert cuts == scored
        elif row == len(texts):
            continue  # botok moves a stray mark past its neighbour, out of order
        elif metric in ("ser", "bag"):
            assert [letters(clean(cut)) for cut in cuts] == list(map(letters, scored))
        elif metric != "wer":
            # One code point can become two units, and marks can change places in their stack.
            assert letters(clean(" ".join(cuts))).total() >= letters("".join(scored)).total()
            for cut, unit in zip(cuts, scored, strict=True):
                assert cut.count("ཁ") == unit.count("ཁ")


def test_an_experiment_segments_each_distinct_text_once(examples, tmp_path):
    asked = Counter()

    class Counting(tibwer.Segmenter):
        def segment(self, text):
            asked[text] += 1
            return tibwer.syllable_segment(text)

    columns = {"hyp_column": ["baseline", "tuned-*"], "label_column": ["speaker", "setting"]}
    experiment, metric = tibwer.Experiment.read(examples / "experiment.csv", **columns), Counting()
    ranking = experiment.rank(metric, cluster="speaker")
    experiment.breakdown("setting", metric)
    experiment.profile("baseline", metric)
    experiment.analysis("audit", metric)
    experiment.select(np.arange(24) < 12).rank(metric)
    experiment.write_report(tmp_path / "report.html", metric, by="setting", cluster="speaker")
    corpus = experiment.corpus
    assert asked == Counter(set(corpus.references).union(*corpus.systems.values()))
    results = {name: tibwer.ser(texts, corpus.references) for name, texts in corpus.systems.items()}
    assert ranking.records() == tibwer.rank(results, corpus.labels["speaker"]).records()


def test_a_profile_leaves_out_what_the_segmenter_screens_out():
    class Screening(tibwer.Segmenter):
        def segment(self, text):
            assert "!" not in text
            return text.split()

        def screen(self, predictions, references):
            return np.array(["!" not in text for text in predictions])

    profile = tibwer.error_profile(["a !", "c"], ["a b", "d"], Screening())
    assert profile["confusions"] == [{"reference": "d", "hypothesis": "c", "count": 1}]


def test_under_bdrc_a_reference_that_normalises_to_nothing_scores_one_or_zero():
    result = tibwer.cer(["ཀཁ", " ", "ཀ", "ཀ"], ["K ", "O", "ཀཁ", "ཀ"], "bdrc", cap=1)
    assert (result.rates.tolist(), result.macro) == ([1, 0, 0.5, 0], 0.375)
    assert (result["num_skipped"], result["per_sentence"][0]["score"]) == (0, 1)
    assert tibwer.bootstrap_ci(result)[0] == 0.375
    assert tibwer.Scorer("cer", normalize="bdrc").rate("ཀཁ", "K") == 1


@pytest.mark.parametrize(
    ("prediction", "reference", "shown"),
    [("ལོ་", "ལོ་༢༥།", "ལོ་[-༢༥།]"), ("ཡིན ང་", "ཡིན་", "[ཡིན་→ཡིན␣ང་]")],
)
def test_botoks_cleaned_tokens_are_shown_as_they_were_written(prediction, reference, shown):
    assert tibwer.format_alignment(prediction, reference, "botok") == shown
