"""Seeded strings that reach botok's oddities: stray spaces, tseks, scripts and broken words."""

import random

COMMON = ["ཀ", "ག", "ཤི", "གི", "ང", "ད", "པ", "པོ", "བ", "བོ", "པའི", "བར", "ཡིན", "བསྒྲུབས་ད", "ཧཱུྃ"]
JOINS = ["་"] * 8 + [" ", " ", "་ ", " ་", "", "༌", "་་", "ཿ", "ཿ ", "\n", "\u200b", "། ", " ་ "]
STRAYS = [
    *"།༄༔༼༢༩༓༹༵ༀ\u0f43\u0f73a1.|-中”\r\t\x00\xa0\ufeff\u200c\u2028\u3000я\U00020000\ud800",
    *["་", "ཿ", " ", "་ ", "ཿ ", " ཿ", "་་་ ", "། །", "ི"] * 3,
]
UNASSIGNED = "\u0f6d\u0f98\u0fff"


def entries(pack):
    """The syllables of each word in a dictionary folder."""
    tables = sorted((pack / "dictionary").glob("words*/*.tsv"))
    lines = [line for table in tables for line in table.read_text("utf-8-sig").splitlines()]
    forms = [line.split("\t")[0].strip("་ ") for line in lines if line and line[0] != "#"]
    return [form.split("་") for form in forms]


def awkward_texts(words, count, seed):
    rng = random.Random(seed)

    def piece(disorder):
        if rng.random() < disorder / 2:
            return rng.choice(UNASSIGNED if rng.random() < 0.01 else STRAYS)
        syllables = [rng.choice(COMMON)] if rng.random() < 0.4 else list(rng.choice(words))
        if rng.random() < 0.2:
            syllables = syllables[: rng.randint(1, len(syllables))]
        if rng.random() < 0.25:
            syllables[-1] += rng.choice(["ར", "ས", "འི", "འིའོ"])
        return "".join(
            syllable + (rng.choice(JOINS) if rng.random() < disorder else "་")
            for syllable in syllables
        )

    def text():
        if rng.random() < 0.2:
            return "".join(rng.choices(["ཀ", "ག", "ང", "པ", "ར", *"་་  ཿ།a"], k=rng.randint(0, 14)))
        disorder = rng.choice([0.2, 0.6, 1.0])
        return "".join(piece(disorder) for _ in range(rng.randint(1, 6)))

    return [text() for _ in range(count)]
