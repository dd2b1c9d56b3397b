"""The usual titles of columns, by which a header is told from a row and a column is chosen."""

import re

from tibwer.read.options import ReadOptions

REFERENCES = {"reference", "references", "ref", "target", "gold", "ground_truth", "truth", "gt"}
PREDICTIONS = {"prediction", "predictions", "pred", "pred_text", "hypothesis", "hyp", "output"}
EITHER = {"text", "sentence", "transcript", "transcription"}
TEXTS = REFERENCES | PREDICTIONS | EITHER
IDS = {"utt_id", "utterance_id", "key", "audio_filepath", "file_name", "filename", "path", "page"}
UNNAMED = "Unnamed: "
"""With its number, the title of a column that has none, as in pandas."""
INDEX = f"{UNNAMED}0"
"""The title of the row numbers that pandas saves."""
BUILT_IN = ("length",)
"""Labels that an experiment works out for itself, unless a file has them."""
OF_A_CLIP = ("audio_filepath", "offset", "duration", "audio_duration")
"""Labels that an export passes on, if a file has them."""


def plain(title: str) -> str:
    return re.sub(r"[\s_]+", "_", title.strip().casefold())


def is_title(cell: str, options: ReadOptions) -> bool:
    """Tell whether a cell could be a column's name, which tells a header from other rows."""
    given = (*options.ref_column, *options.hyp_column, *options.id_column, *options.label_column)
    return is_id(cell) or plain(cell) in {*map(plain, given), *TEXTS}


def is_header(line: str) -> bool:
    """Tell whether a line of a file without columns holds nothing but the usual names of some."""
    words = line.replace('"', "").strip("#: ").split()
    if words == ["0"] or is_title(" ".join(words), ReadOptions()):  # pandas names a Series 0
        return True
    return len(words) == 2 and not any(map(str.isdigit, words[0])) and plain(words[1]) in TEXTS


def is_id(title: str) -> bool:
    return plain(title) in {"id", *IDS}
