"""The dictionary behind the published word error rates: botok-data at its tag v0.0.1."""

COMMIT = "b064171b18fc94dffb4e21c488462c22ec0c1654"
URL = f"https://raw.githubusercontent.com/Esukhia/botok-data/{COMMIT}/dialect_packs/general/"
SHA256 = {
    "adjustments/rules/step2_rules.tsv": (
        "796e01df232a84c89dbb9ca36b985a73f2585f80d74b77bb122909632caaa23b"
    ),
    "dictionary/rules/rdr_basis.tsv": (
        "810aa48dfbf9501a05dc32b96346e0980e8825ea14e6d4d4f2f239c9a6b27018"
    ),
    "dictionary/words/ancient.tsv": (
        "99d66135b8c407ab157a311620cdd70670ca00171dd526e125f21cbbb1078180"
    ),
    "dictionary/words/dagdra.tsv": (
        "2b92459225a4a1ceed03ef5bbb62c3b3d5a08c0cf4ea0509d405c9b8743d7a54"
    ),
    "dictionary/words/exceptions.tsv": (
        "ca0631990ec2faa1577450c8518363cf3902940b95323deda5b3d98331eda7ac"
    ),
    "dictionary/words/tsikchen.tsv": (
        "947431c6fbc8e6804fce70c851469ff0a672a8d1fdd9f32631682e7f9ba38e3b"
    ),
    "dictionary/words/uncompound_lexicon.tsv": (
        "b20f596c1958d8ac6a6f24c482c48b4b9de80b0d923cf69070c7f763ae925f91"
    ),
    "dictionary/words_non_inflected/particles.tsv": (
        "d6e262c64fbc0d69f0a9b66c9dfe65a430a0b2541afa3077bc240c3f63ef0027"
    ),
}
