"""The segmenter of the metric `bert`, whose words come from a transformers token classifier."""

import hashlib
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import Any

import tibwer
from tibwer.extend import check_whole, option, require
from tibwer_segment.cache import Answer
from tibwer_segment.loading import Listing, Lock, combined_hash, list_files, loaded_once, name_of
from tibwer_segment.segmenter import Answers, WordSegmenter, attempt, check_kind, failure, spells

_BATCH = 32
_STOCK = "transformers.pipelines.token_classification"
_lock = Lock()  # a fast tokenizer fails if two threads set its truncation at once
_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin", ".py")
_SYLLABLE = re.compile(rf"[^\s{tibwer.SYLLABLE_DELIMITERS}]+")
_CLAUSE = re.compile(rf"(?<=[\s\u0f0d-\u0f14]){_SYLLABLE.pattern}")


@dataclass(frozen=True, kw_only=True, eq=False)
class BertSegmenter(WordSegmenter):
    """Cuts words with a token classifier, as in BERT-SWER. Needs the `bert` extra, or `nlp`.

    `model` is a name on the Hugging Face Hub or a folder, and `device` defaults to CUDA if there
    is one. `nlp` is a pipeline that you loaded, in place of both. A text is always cut to fit the
    model, and also every `max_syllables` if that is given. `cache` is a dict or the path of a
    file. `on_error` says whether a text on which the model fails is scored by its syllables.

    >>> BertSegmenter(max_syllables=100).describe()
    'bert(model=KoichiYasuoka/tibetan-bert-base-upos,max_syllables=100)'
    """

    model: str | os.PathLike[str] = "KoichiYasuoka/tibetan-bert-base-upos"
    device: Any = None
    nlp: Any = field(default=None, repr=False)
    max_syllables: int | None = None
    trust_remote_code: bool = False

    _name = "bert"
    _own_object = "nlp"

    def __post_init__(self) -> None:
        super().__post_init__()
        named = isinstance(self.model, str | os.PathLike) and self.model != ""
        expected = f"a name or a folder (a pipeline goes in {option('nlp')})"
        check_kind("model", self.model, named, expected)
        usable = self.nlp is None or is_pipeline(self.nlp) or _is_function(self.nlp)
        check_kind("nlp", type(self.nlp), usable, "a token-classification pipeline or a function")
        trust = self.trust_remote_code
        check_kind("trust_remote_code", trust, isinstance(trust, bool), "True or False")
        if self.max_syllables is not None:
            check_whole("max_syllables", self.max_syllables, 1)
        if self.nlp is not None and self.model != BertSegmenter.model:
            raise ValueError(f"nlp has its own model; drop {option('model', self.model)}")

    def describe(self) -> str:
        if self.nlp is None:
            settings = [f"model={identify(os.path.expanduser(self.model))}"]
        elif is_pipeline(self.nlp):
            settings = [describe_pipeline(self.nlp)]
        else:
            settings = [f"nlp={name_of(self.nlp)}"]
        if self.max_syllables is not None:
            settings.append(f"max_syllables={self.max_syllables}")
        if self.trust_remote_code:
            settings.append("trust_remote_code")
        return f"bert({','.join(settings)})"

    def prepare(self) -> None:
        self._load()

    def _load(self) -> Any:
        if self.nlp is not None:
            return self.nlp
        model = os.path.expanduser(self.model)
        return _load_pipeline(model, identify(model), self.device, self.trust_remote_code)

    def _answer(self, texts: list[str]) -> Answers:
        nlp = self._load()
        # Texts of a length need little padding.
        texts = sorted(texts, key=len)
        for start in range(0, len(texts), _BATCH):
            with _lock:
                answers = self._tag(nlp, texts[start : start + _BATCH])
            yield answers

    def _tag(self, nlp: Any, texts: list[str]) -> list[Answer]:
        version = None
        if is_pipeline(nlp):
            version = getattr(nlp.model.config, "_commit_hash", None)
            # If the batch fails, each text is tried alone, so that only those at fault fall back.
            with suppress(Exception):
                return list(map(Answer, texts, self._cut(nlp, texts), repeat(version)))
        return [attempt(lambda one: self._cut(nlp, [one])[0], text, version) for text in texts]

    def _cut(self, nlp: Any, texts: list[str]) -> list[list[str]]:
        windows = [self._windows(nlp, text) for text in texts]
        parts = sorted(dict.fromkeys(chain(*windows)), key=len)
        # By default a pipeline returns subwords, and leaves out those labelled "O".
        alike = {"batch_size": _BATCH, "aggregation_strategy": "simple", "ignore_labels": []}
        groups = nlp(parts, **alike) if parts and is_pipeline(nlp) else map(nlp, parts)
        words = dict(zip(parts, map(read_words, parts, groups), strict=True))
        return [[word for part in own for word in words[part]] for own in windows]

    def _windows(self, nlp: Any, text: str) -> list[str]:
        parts = by_syllables(text, self.max_syllables)
        if is_pipeline(nlp):
            parts = [each for part in parts for each in to_fit(part, nlp)]
        return [part for part in parts if part.strip()]


def _is_function(nlp: Any) -> bool:
    """Whether `nlp` is a plain callable, and not a class, model, tokenizer or other pipeline."""
    return callable(nlp) and not isinstance(nlp, type) and not hasattr(type(nlp), "save_pretrained")


def identify(model: str) -> str:
    """Name a model for the signature: by its Hub name, or by a hash of its folder's content."""
    folder = Path(model)
    if not any((folder / name).is_file() for name in ("config.json", "tokenizer_config.json")):
        return model
    names = [name for name in os.listdir(folder) if name.endswith(_MODEL_FILES)]
    return _hash_folder(folder.absolute(), list_files(folder, names))


@loaded_once
def _hash_folder(folder: Path, listing: Listing) -> str:
    hashes = {}
    for name, _, _ in listing:
        with open(folder / name, "rb") as file:
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return f"folder@{combined_hash(hashes)[:12]}"


@loaded_once
def _load_pipeline(model: str, identity: str, device: Any, trust_remote_code: bool) -> Any:
    """Load a model as a pipeline. `identity` makes a folder that was rewritten load anew."""
    torch, transformers = (
        require(name, "the metric bert", "tibwer-segment[bert]")
        for name in ("torch", "transformers")
    )
    named = option("model", model)
    bars = transformers.logging.is_progress_bar_enabled()
    if not (sys.stderr and sys.stderr.isatty()):
        transformers.logging.disable_progress_bar()
    try:
        tagger, report = transformers.AutoModelForTokenClassification.from_pretrained(
            model, trust_remote_code=trust_remote_code, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            model, trust_remote_code=trust_remote_code
        )
    except (OSError, ValueError) as error:
        raise OSError(
            f"cannot load {named}; name a token classifier on the Hugging Face Hub, "
            f"or its folder ({' '.join(str(error).split())})"
        ) from error
    finally:
        if bars:
            transformers.logging.enable_progress_bar()
    if report["missing_keys"]:
        raise ValueError(
            f"{named} has no weights for {min(report['missing_keys'])}, so its words would "
            "be random; name a model trained for token classification"
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError(f"{named} has no vocabulary; save its tokenizer in that folder")
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    return transformers.pipeline(
        "token-classification", model=tagger, tokenizer=tokenizer, device=device
    )


def is_pipeline(nlp: Any) -> bool:
    """Whether `nlp` is a token-classification pipeline of transformers. Imports nothing."""
    module = sys.modules.get(_STOCK)
    return isinstance(nlp, getattr(module, "TokenClassificationPipeline", ()))


def describe_pipeline(nlp: Any) -> str:
    """Name a pipeline for the signature: its model, and any tokenizer or class of its own."""
    model, tokenizer = _source(nlp.model), _source(nlp.tokenizer)
    settings = [f"nlp={model}"]
    if tokenizer != model:
        settings.append(f"tokenizer={tokenizer}")
    if type(nlp).__module__ != _STOCK:
        settings.append(f"pipeline={name_of(nlp)}")
    return ",".join(settings)


def _source(part: Any) -> str:
    return identify(part.name_or_path) if part.name_or_path else name_of(part)


def token_limit(nlp: Any) -> int:
    """Count the tokens that a pipeline can read at once."""
    positions = getattr(nlp.model.config, "max_position_embeddings", -1)  # -1 is no limit
    # RoBERTa and its kin number their positions from after the padding id, and so have fewer.
    table = getattr(getattr(nlp.model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1
    return int(min(nlp.tokenizer.model_max_length, positions if positions > 0 else sys.maxsize))


def by_syllables(text: str, most: int | None) -> list[str]:
    """Cut a text into windows of `most` syllables, which add up to it."""
    if most is None:
        return [text]
    cuts = [syllable.start() for syllable in _SYLLABLE.finditer(text)][most::most]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def to_fit(text: str, nlp: Any) -> list[str]:
    """Halve the text until a pipeline can read each part to its end."""
    if len(text) < 2 or len(nlp.tokenizer(text, verbose=False)["input_ids"]) <= token_limit(nlp):
        return [text]
    cut = _near_middle(text)
    return to_fit(text[:cut], nlp) + to_fit(text[cut:], nlp)


def _near_middle(text: str) -> int:
    """Choose a cut near the middle. The start of a clause is best, as no word spans it."""
    middle = len(text) // 2
    for pattern in (_CLAUSE, _SYLLABLE):
        starts = (match.start() for match in pattern.finditer(text))
        cut = min(starts, key=lambda start: abs(start - middle), default=0)
        if abs(cut - middle) <= middle // 2:
            return cut
    return middle


def read_words(text: str, entries: Iterable[Any]) -> list[str]:
    """Cut the text at the offsets of a pipeline's groups, whose own `word` can lose vowels."""
    entries = list(entries)
    if not all(isinstance(entry, Mapping) for entry in entries):
        raise failure("bert", text, 'nlp must return a list of {"word": ...}')
    if all(entry.get("start") is not None for entry in entries):
        edges = [0, *(entry[edge] for entry in entries for edge in ("start", "end")), len(text)]
        gaps = "".join(
            text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)
        )
        cuts = [0, *edges[3:-1:2], len(text)]
        words = [text[start:stop] for start, stop in pairwise(cuts)]
        covered = cuts == sorted(cuts) and _holds_no_token(gaps)
    else:
        words = [entry["word"] for entry in entries]
        covered = spells(words, text, markup="#")
    if not covered:
        raise failure("bert", text, "the model's words do not cover it")
    return [word.strip() for word in words if word.strip()]


def _holds_no_token(gaps: str) -> bool:
    """Whether the text between groups is only what a tokenizer may skip: marks and controls."""
    return all(
        unicodedata.category(character)[0] in "MC" or character == "\ufffd"
        for character in "".join(tibwer.syllable_segment(gaps))
    )
