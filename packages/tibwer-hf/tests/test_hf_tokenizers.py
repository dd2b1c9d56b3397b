"""Real tokenizers and processors."""

import pickle

import numpy as np
import pytest

import tibwer
from tibwer_hf import ctc_argmax, make_compute_metrics, mask_padded_frames

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

import hf_models  # noqa: E402
import tokenizers  # noqa: E402
from hf_models import TEXTS, pad  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::tibwer.ScoringWarning")


@pytest.fixture(scope="module")
def whisper():
    try:
        return transformers.AutoTokenizer.from_pretrained("openai/whisper-tiny", language="bo")
    except OSError as error:
        pytest.skip(f"the Hub is unreachable: {error}")


@pytest.fixture
def processor(tmp_path):
    return hf_models.ctc_processor(tmp_path)


def read(source, predictions, labels, **options):
    compute_metrics = make_compute_metrics(source, **options)
    compute_metrics((predictions, labels))
    return compute_metrics.predictions, compute_metrics.references


def subword_tokenizer(kind):
    vocabulary = {"<unk>": 0, "ད": 1, "པ": 2, ".": 3, "<pad>": 4}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    return kind(
        tokenizer_object=backend,
        unk_token="<unk>",
        pad_token="<pad>",
        clean_up_tokenization_spaces=True,
    )


def test_the_real_whisper_tokenizer_gives_the_rates_of_the_texts(whisper, examples):
    hyps, refs = (
        (examples / name).read_text(encoding="utf-8").splitlines()
        for name in ("predictions.txt", "references.txt")
    )
    compute_metrics = make_compute_metrics(whisper)
    compute_metrics([pad(whisper(texts).input_ids, -100).numpy() for texts in (hyps, refs)])
    assert compute_metrics.results == {"cer": tibwer.cer(hyps, refs), "ser": tibwer.ser(hyps, refs)}


def test_whisper_prompts_and_timestamps_are_not_scored(whisper):
    prompt = whisper.get_prompt_ids("བོད་ཡིག").tolist()
    timed = whisper("<|0.00|>དད་པ<|1.24|>").input_ids
    rows = [prompt + timed, [-100] * 3 + prompt + timed, [-100] * len(prompt) + timed]
    assert read(whisper, rows, rows) == (["དད་པ"] * 3, ["དད་པ"] * 3)


def test_labels_cut_inside_a_character_warn_once(whisper):
    labels = whisper(["བཀྲ་ཤིས"], max_length=8, truncation=True).input_ids
    compute_metrics = make_compute_metrics(whisper)
    with pytest.warns(tibwer.ScoringWarning, match=r"U\+FFFD.*max_length"):
        compute_metrics((labels, labels))
    compute_metrics((labels, labels))


def test_unknown_tokens_in_ctc_labels_warn_and_count_as_one_character(processor):
    labels = processor.tokenizer(["ད་ཞ"]).input_ids
    with pytest.warns(tibwer.ScoringWarning, match="<unk>.*vocabulary"):
        assert read(processor, [[0]], labels)[1] == ["ད་\ufffd"]


def test_unknown_tokens_warn_even_when_decoding_hides_them():
    tokenizer = subword_tokenizer(transformers.PreTrainedTokenizerFast)
    with pytest.warns(tibwer.ScoringWarning, match="<unk>"):
        assert read(tokenizer, [[1]], [[1, 0]])[1] == ["ད"]


def test_doubled_letters_and_word_delimiters_survive(processor):
    ids = processor.tokenizer.convert_tokens_to_ids
    frames = ids(["ད", "ད", "<pad>", "ད", "|", "|", "པ", "<pad>"])
    labels = ids(["ད", "ད", "|", "པ", "<pad>", "<pad>"])
    for source in processor, processor.tokenizer:
        assert read(source, [frames], [labels]) == (["དད པ"], ["དད པ"])


@pytest.mark.parametrize("decoded_as", ["་", " "])
def test_a_tsek_may_be_the_word_delimiter(processor, tmp_path, decoded_as):
    tokenizer = transformers.Wav2Vec2CTCTokenizer(
        tmp_path / "vocab.json", word_delimiter_token="་", replace_word_delimiter_char=decoded_as
    )
    ids = tokenizer(["ཀ་ཁ"]).input_ids
    assert read(tokenizer, ids, ids) == (["ཀ་ཁ"], ["ཀ་ཁ"])
    assert tokenizer.decode(ids[0]) == f"ཀ{decoded_as}ཁ"


def test_a_tibetan_token_that_decoding_drops_gets_a_warning():
    tokenizer = subword_tokenizer(transformers.PreTrainedTokenizerFast)
    tokenizer.add_special_tokens({"additional_special_tokens": ["པ"]})
    with pytest.warns(tibwer.ScoringWarning, match="པ, which decoding drops"):
        assert read(tokenizer, [[1]], [[1, 2]])[1] == ["ད"]


def test_a_blank_that_is_no_special_token_is_not_scored(tmp_path):
    (tmp_path / "vocab.json").write_text('{"ཀ": 0, "[PAD]": 1, "_": 2}', encoding="utf-8")
    tokenizer = transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json")
    # In brackets, or beyond the vocabulary, it cannot be text. Any other must be named.
    for id_, blank in (1, None), (99, None), (2, 2), (2, "_"):
        assert read(tokenizer, [[0, id_, 0]], [[0]], blank=blank)[0] == ["ཀཀ"]
    assert read(tokenizer, [[0, 2, 0]], [[0]])[0] == ["ཀ_ཀ"]
    for wrong in (0, -1, True, "<blank>", 1.5):
        with pytest.raises(ValueError, match="blank"):
            read(tokenizer, [[0]], [[0]], blank=wrong)


def omniasr(**special):
    vocabulary = {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "ད": 4, "་": 5, "པ": 6}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    backend.decoder = tokenizers.decoders.Fuse()
    tokenizer = transformers.ParakeetTokenizer(
        tokenizer_object=backend, unk_token="<unk>", pad_token="<pad>", **special
    )
    audio = {"conv_dim": [8, 8], "conv_kernel": [6, 3], "conv_stride": [4, 2], "hidden_size": 16}
    audio |= {"intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.OmniASRCTCConfig(vocab_size=len(vocabulary), audio_config=audio)
    processor = transformers.OmniASRCTCProcessor(transformers.OmniASRFeatureExtractor(), tokenizer)
    return processor, transformers.OmniASRForCTC(config).eval()


def test_omniasrs_blank_is_not_its_pad_token():
    frames, labels, perfect = [[0, 4, 0, 4, 4, 0, 5, 0, 6, 0, 1]], [[4, 4, 5, 6]], ["དད་པ"]
    processor, model = omniasr(bos_token="<s>", eos_token="</s>")
    assert read(processor, frames, labels) == (perfect, perfect)
    processor, model = omniasr()
    for blank in None, model, model.config:
        assert read(processor, frames, labels, blank=blank) == (perfect, perfect)


@torch.no_grad()
def test_omniasrs_padded_frames_become_its_blank():
    _, model = omniasr()
    model.ctc_head.bias[4] = 100
    clips, mask = torch.randn(2, 1, 200), torch.ones(2, 200, dtype=torch.long)
    mask[1, 100:] = 0
    alone = model(clips[1:, :, :100]).logits.shape[1]
    mask_padded_frames(model)
    ids = model(clips, padding_mask=mask).logits.argmax(-1)
    assert ids.tolist() == [[4] * ids.shape[1], [4] * alone + [0] * (ids.shape[1] - alone)]


def test_the_end_of_text_that_lasr_adds_to_labels_is_not_charged():
    pieces = ["<pad>", "</s>", "<s>", "<unk>", "▁", "ད", "་", "པ"]
    tokenizer = transformers.LasrTokenizer(vocab=[(each, -1.0) for each in pieces], extra_ids=0)
    labels = tokenizer(["དད་པ"]).input_ids
    assert labels[0][-1] == tokenizer.eos_token_id
    frames = [[4, 5, 0, 5, 6, 7, 0], [4, 5, 0, 5, 6, 7, 1]]
    assert read(tokenizer, frames, labels * 2) == (["དད་པ"] * 2, ["དད་པ"] * 2)


def test_predictions_cut_by_the_length_limit_get_a_warning(whisper):
    labels = whisper(["བཀྲ་ཤིས"]).input_ids
    cut = whisper(["བཀྲ་ཤིས"], max_length=12, truncation=True).input_ids
    with pytest.warns(tibwer.ScoringWarning, match="generation_max_length"):
        read(whisper, cut, labels)


def test_references_longer_than_whisper_can_generate_get_one_warning(whisper, garchen):
    labels = whisper(garchen["uni"], verbose=False).input_ids
    perfect = [ids[:448] for ids in labels]
    compute_metrics = make_compute_metrics(whisper)
    short = [ids for ids in labels if len(ids) <= 448]
    assert compute_metrics((short, short))["tib_micro_ser"] == 0
    with pytest.warns(tibwer.ScoringWarning, match="113 of 893 references .* the 448 tokens"):
        assert compute_metrics((perfect, labels))["tib_micro_ser"] == pytest.approx(0.19, abs=0.01)
    compute_metrics((perfect, labels))


def test_any_tokenizer_decodes_ctc_on_request_and_keeps_its_spaces():
    tokenizer = subword_tokenizer(transformers.PreTrainedTokenizerFast)
    texts = read(tokenizer, [[1, 1, 4, 1, 3]], [[1, 1, 3]], decoding="ctc")
    assert texts == (["ད ད ."], ["ད ད ."])


@pytest.mark.parametrize(("decoder_type", "text"), [("ctc", "ད པ"), ("tdt", "ད ད པ")])
def test_a_transducers_processor_overrules_its_ctc_tokenizer(decoder_type, text):
    class Features(transformers.FeatureExtractionMixin):
        """Parakeet's own needs librosa."""

    tokenizer = subword_tokenizer(transformers.ParakeetTokenizer)
    processor = transformers.ParakeetProcessor(Features(), tokenizer, decoder_type=decoder_type)
    assert read(processor, [[1, 1, 4, 2]], [[1, 1, 2]]) == ([text], ["ད ད པ"])


def test_a_language_model_is_set_aside_with_a_warning(processor):
    pyctcdecode = pytest.importorskip("pyctcdecode")
    tokenizer = processor.tokenizer
    alphabet = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    with_model = transformers.Wav2Vec2ProcessorWithLM(
        processor.feature_extractor, tokenizer, pyctcdecode.build_ctcdecoder(alphabet)
    )
    ids = tokenizer(["དད་པ"]).input_ids
    with pytest.warns(tibwer.ScoringWarning, match="language model.*not used"):
        assert read(with_model, ids, ids) == (["ད་པ"], ["དད་པ"])


def test_a_feature_extractor_is_refused(processor):
    with pytest.raises(TypeError, match="not Wav2Vec2FeatureExtractor"):
        make_compute_metrics(processor.feature_extractor)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_logits_of_any_precision_are_read_and_left_unchanged(processor, dtype):
    labels = pad(processor.tokenizer(TEXTS[1:5]).input_ids, -100)
    logits = torch.eye(len(processor.tokenizer), dtype=dtype)[labels.clamp(0)]
    logits[labels == -100] = -100
    before = logits.clone()
    assert read(processor, logits.requires_grad_(), labels) == (TEXTS[1:5], TEXTS[1:5])
    assert torch.equal(logits, before)
    assert np.array_equal(ctc_argmax((logits, None), labels)[..., 0], labels)


def test_it_pickles_for_spawned_workers_and_searches(processor):
    ids = processor.tokenizer(TEXTS).input_ids
    compute_metrics = make_compute_metrics(processor)
    assert pickle.loads(pickle.dumps(compute_metrics))((ids, ids)) == compute_metrics((ids, ids))
