"""A real, tiny BERT whose weights make each token's label depend on that token alone."""

import shutil
import sqlite3
import tomllib
from contextlib import closing
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from word_cuts import cuts

import tibwer
from tibwer_segment import SegmentationError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

LABELS = ["B-NOUN", "I-NOUN", "ADP", "PUNCT", "O"]
TOKENS = {
    **dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], "B-NOUN"),
    **dict.fromkeys(["བོད", "ང", "ཆེ", "ཆུ", "ཆ", "##ཀ"], "B-NOUN"),
    **dict.fromkeys(["་", "ཡིག"], "I-NOUN"),
    **{"##འི": "ADP", "ལ": "ADP", "།": "PUNCT", "ཨ": "O"},
}
LIMIT = 32


def save_tagger(folder, lower_case=False, limit=LIMIT):
    config = transformers.BertConfig(
        vocab_size=len(TOKENS),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=LIMIT,
        id2label=dict(enumerate(LABELS)),
    )
    model = transformers.BertForTokenClassification(config)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.fill_(name.endswith("LayerNorm.weight"))
        for row, label in enumerate(TOKENS.values()):
            model.bert.embeddings.word_embeddings.weight[row, LABELS.index(label)] = 1
        model.classifier.weight.copy_(torch.eye(len(LABELS), 8))
    model.save_pretrained(folder)
    vocabulary = {token: row for row, token in enumerate(TOKENS)}
    tokenizer = transformers.BertTokenizer(vocabulary, do_lower_case=lower_case)
    tokenizer.model_max_length = limit
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tagger(tmp_path_factory.mktemp("tagger"))


@pytest.fixture
def nlp(model):
    return transformers.pipeline("token-classification", str(model), aggregation_strategy="simple")


def words(text, **settings):
    return tibwer.bert_segment(text, on_error="raise", **settings)


def test_words_are_the_pipelines_groups_cut_from_the_text(model, nlp):
    text = "བོད་ཡིག་ངའི ཞོ། །"
    assert [group["word"] for group in nlp(text)] == ["བོད ་ ཡིག ་", "ང", "##འི", "ཞོ", "། །"]
    assert words(text, model=model) == words(text, nlp=nlp) == ["བོད་ཡིག་", "ང", "འི", "ཞོ", "། །"]


@pytest.mark.parametrize(
    "text",
    ["ཨ་ང", "ང[SEP]ང", "\u200b", "\0ང\ufffd ང", "ཀ" * 500, "ང" + "ཀ" * 90, "།" * 99, " ", ""],
)
def test_no_character_is_lost(model, text):
    assert "".join(words(text, model=model)) == text.replace(" ", "")


def test_a_lower_casing_tokenizer_hides_no_vowel(tmp_path):
    result = tibwer.bert_wer("ཆེ", "ཆུ", model=save_tagger(tmp_path, lower_case=True))
    assert (result.micro, result["num_segmentation_fallbacks"]) == (1, 0)


def test_a_line_over_the_limit_is_windowed(model, nlp, tmp_path):
    reference, prediction = "བོད་ཡིག་ང་། " * 40, "བོད་ཡིག་ང་། " * 30 + "ཆུ་ཆེ་། " * 10
    assert nlp(reference)[-1]["end"] < len(reference) / 4
    for settings in (
        {"model": model},
        {"nlp": nlp},
        {"model": save_tagger(tmp_path, limit=10**30)},
    ):
        assert words(reference, **settings) == ["བོད་ཡིག་", "ང་", "།"] * 40
        assert tibwer.bert_wer(prediction, reference, **settings)["substitutions"] == 20


@pytest.mark.parametrize("family", ["Roberta", "XLMRoberta", "Camembert", "MPNet"])
@pytest.mark.parametrize("padding", [0, 1])
def test_a_model_with_fewer_positions_than_it_declares_reads_every_length(family, padding):
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(TOKENS),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=512,
        pad_token_id=padding,
    )
    nlp = transformers.TokenClassificationPipeline(
        model=getattr(transformers, f"{family}ForTokenClassification")(config).eval(),
        tokenizer=transformers.BertTokenizer(
            {token: row for row, token in enumerate(TOKENS)}, do_lower_case=False
        ),
    )
    for text in ["ང་" * 254, "ང་" * 254 + "ང", "ང་" * 255, "ང་" * 510]:
        assert "".join(words(text, nlp=nlp)) == text


def test_texts_run_in_batches_that_change_no_word(nlp):
    texts = ["ང་" * (k % 13) + "ལ" + "།" * (k // 13) for k in range(64)]
    singly = [words(text, nlp=nlp) for text in texts]
    widths = []
    nlp.model.classifier.register_forward_hook(lambda _, __, out: widths.append(out.shape[1]))
    assert tibwer.segment_all(texts, "bert", nlp=nlp) == singly
    assert len(widths) == 2
    assert widths[0] < widths[1]


def test_only_the_text_at_fault_falls_back(model):
    with pytest.warns(tibwer.ScoringWarning, match="1 of 4 texts"):
        result = tibwer.bert_wer(["ང་\ud800", "བོད་ཡིག"], ["ང", "བོད་ཡིག"], model=model)
    assert [row["reference_length"] for row in result["per_sentence"]] == [1, 1]
    assert tibwer.fallback_counts() == {"bert": 1}


def test_words_that_miss_part_of_the_text_are_a_failure(nlp):
    for lossy in (lambda text: nlp(text), lambda text: [{"word": "ང"}], lambda text: []):
        with pytest.raises(SegmentationError, match="cover"):
            words("ང ཨ", nlp=lossy)


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize(
    "built", [{}, {"aggregation_strategy": "first", "stride": 4}, {"ignore_labels": ["ADP"]}]
)
def test_a_pipeline_groups_the_same_way_however_it_was_built(model, built):
    nlp = transformers.pipeline("token-classification", str(model), **built)
    text, expected = "བོད་ཡིག་ངའི ཨ", ["བོད་ཡིག་", "ང", "འི", "ཨ"]
    assert words(text, nlp=nlp) == expected
    # The second text fails the batch, so the first is tried alone.
    assert tibwer.segment_all([text, "\ud800"], "bert", nlp=nlp)[0] == expected


def test_a_pipelines_own_tokenizer_or_class_has_its_own_cache_entries(model, nlp, tmp_path):
    class Whole(type(nlp)):
        def postprocess(self, outputs, **settings):
            return [{"word": outputs[0]["sentence"]}]

    lowering = transformers.AutoTokenizer.from_pretrained(save_tagger(tmp_path, lower_case=True))
    cache = {}
    assert words("ངའི", nlp=nlp, cache=cache) == ["ང", "འི"]
    for kind, tokenizer in [(type(nlp), lowering), (Whole, nlp.tokenizer)]:
        assert words("ངའི", nlp=kind(model=nlp.model, tokenizer=tokenizer), cache=cache) == ["ངའི"]
    assert len(cache) == 3


def test_what_is_callable_but_no_tagger_is_refused(nlp):
    other_task = transformers.pipeline("feature-extraction", nlp.model, tokenizer=nlp.tokenizer)
    for wrong in (nlp.model, nlp.tokenizer, type(nlp), other_task):
        with pytest.raises(TypeError, match="nlp must be a token-classification pipeline"):
            tibwer.bert_wer("ང", "ང", nlp=wrong)


def test_preparing_loads_the_model(model, tmp_path):
    tibwer.BertSegmenter(model=model).prepare()
    with pytest.raises(OSError, match="model="):
        tibwer.BertSegmenter(model=tmp_path).prepare()


def test_max_syllables_windows_a_stand_in():
    def whole(text):
        return [{"word": text}]

    assert words(" ཀ་ཁ ག། ང་ཅ", nlp=whole, max_syllables=2) == ["ཀ་ཁ", "ག། ང་", "ཅ"]


def test_a_folder_is_known_by_its_content(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "copy")
    (folder / "._config.json").write_bytes(b"\xff")
    before = tibwer.BertSegmenter(model=folder).describe()
    assert before == tibwer.BertSegmenter(model=model).describe()
    cache = tmp_path / "segments.sqlite"
    assert words("ངའི", model=folder, cache=cache) == ["ང", "འི"]
    # The tokenizer alone, since Windows cannot replace the weights while they are mapped.
    lowering = save_tagger(tmp_path / "lowering", lower_case=True)
    transformers.AutoTokenizer.from_pretrained(lowering).save_pretrained(folder)
    assert words("ངའི", model=folder, cache=cache) == ["ངའི"]
    with closing(sqlite3.connect(cache)) as database:
        assert len(database.execute("SELECT * FROM segments").fetchall()) == 2


def test_a_model_that_cannot_tag_is_no_fallback(model, tmp_path):
    with pytest.raises(OSError, match="model="):
        tibwer.bert_wer("ང", "ང", model=tmp_path)
    headless = shutil.copytree(model, tmp_path / "headless")
    transformers.BertModel.from_pretrained(model).save_pretrained(headless)
    with pytest.raises(ValueError, match="random"):
        tibwer.bert_wer("ང", "ང", model=headless)
    mute = shutil.copytree(model, tmp_path / "mute", ignore=shutil.ignore_patterns("tok*", "voc*"))
    with pytest.raises((OSError, ValueError), match="model="):
        tibwer.bert_wer("ང", "ང", model=mute)


def test_a_models_own_code_is_not_run_unasked(tmp_path):
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}', "utf-8"
    )
    (tmp_path / "own.py").write_text("raise SystemExit('the code ran')", "utf-8")
    with pytest.raises(OSError, match="trust_remote_code"):
        tibwer.bert_wer("ང", "ང", model=tmp_path)


def test_a_span_cuts_its_word(model, nlp):
    texts = ["བོད་ཡིག་ངའི ཞོ། །", "", " ང" + "ཀ" * 90, "\0ང\ufffd ང"]
    found = cuts(tibwer.BertSegmenter(model=model), texts)
    assert len(found) > 8
    assert all(word == cut for word, cut in found)
    rebuilt = tibwer.BertSegmenter(nlp=lambda text: [{"word": each["word"]} for each in nlp(text)])
    assert [cut for _, cut in cuts(rebuilt, texts[:1])] == ["བོད་ཡིག་", "ང", "འི", "ཞོ", "། །"]


def test_the_extra_allows_no_torch_that_transformers_would_disable():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    ours = map(Requirement, project["project"]["optional-dependencies"]["bert"])
    [[floor]] = [each.specifier for each in ours if each.name == "torch"]
    theirs = map(Requirement, metadata.requires("transformers"))
    assert {floor.version in each.specifier for each in theirs if each.name == "torch"} == {True}
