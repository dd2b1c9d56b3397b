"""Running a transformers pipeline so that its words do not depend on how it was built."""

import sys
from typing import Any

from tibwer_segment.bert.model import identify
from tibwer_segment.fingerprints import name_of


def is_pipeline(nlp: Any) -> bool:
    """Whether this is transformers' own tagger, rather than a stand-in. Imports nothing."""
    stock = _stock_class()
    return stock is not None and isinstance(nlp, stock)


def _stock_class() -> Any:
    module = sys.modules.get("transformers.pipelines.token_classification")
    return getattr(module, "TokenClassificationPipeline", None)


def describe_pipeline(nlp: Any) -> str:
    """The parts that decide its words: the model, and any tokenizer or class of its own."""
    model, tokenizer = _source(nlp.model), _source(nlp.tokenizer)
    settings = [f"nlp={model}"]
    if tokenizer != model:
        settings.append(f"tokenizer={tokenizer}")
    if type(nlp) is not _stock_class():
        settings.append(f"pipeline={name_of(nlp)}")
    return ",".join(settings)


def _source(part: Any) -> str:
    return identify(part.name_or_path) if part.name_or_path else name_of(part)


def find_groups(nlp: Any, texts: list[str], batch_size: int = 1) -> Any:
    """The groups of tokens in each text."""
    # By default a pipeline returns subwords, and leaves out those labelled "O".
    return nlp(texts, batch_size=batch_size, aggregation_strategy="simple", ignore_labels=[])


def fits(nlp: Any, text: str) -> bool:
    """Whether a pipeline reads the text to its end."""
    positions = getattr(nlp.model.config, "max_position_embeddings", sys.maxsize)
    limit: int = min(nlp.tokenizer.model_max_length, positions)
    return len(nlp.tokenizer(text, verbose=False)["input_ids"]) <= limit
