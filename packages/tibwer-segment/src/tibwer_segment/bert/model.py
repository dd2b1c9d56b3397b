"""Loading a tagger, and saying which one it is."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

from tibwer.extend import option, require
from tibwer_segment.fingerprints import Listing, fingerprint, list_files
from tibwer_segment.loading import loaded_once

_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin", ".py")


def identify(model: str) -> str:
    """A hub name as it is. A folder by its content, as training rewrites folders in place."""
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
    return f"folder@{fingerprint(hashes)}"


def load_pipeline(model: str, device: Any, trust_remote_code: bool) -> Any:
    return _load(model, identify(model), device, trust_remote_code)


@loaded_once
def _load(model: str, identity: str, device: Any, trust_remote_code: bool) -> Any:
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
