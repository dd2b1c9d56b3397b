"""Tiny real models and tokenizers, and the figures that come of decoding one sample at a time."""

import json
from pathlib import Path

import numpy as np
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

import tibwer

# Seven, so that neither batches of three nor two processes come out even.
TEXTS = ["དད་པ", "བཀྲ་ཤིས་བདེ་ལེགས།", "ང", "བོད་ཡིག སློབ", "ཀ་ཁ་ག", "དད་པ་ཆེན་པོ། ཡིན།", "ཇ་དང"]
MISHEARD = ["ད་པ", "བཀྲ་ཤིས་བདེ་ལེག", "ང", "བོད་ཡིག་སློབ", "ཀ་ག", "དད་པ་ཆེན་མོ། ཡིན།", "ཇ་དང་ཆུ"]
WHISPER_MARKS = ["<|startoftranscript|>", "<|startofprev|>", "<|notimestamps|>"]


def ctc_processor(folder):
    """Id 0 is a letter, so that a padded frame read as 0 shows."""
    tokens = ["ཨ", *sorted(set("".join(TEXTS).replace(" ", "|"))), "<unk>", "<pad>"]
    path = Path(folder) / "vocab.json"
    path.write_text(json.dumps({token: id_ for id_, token in enumerate(tokens)}), "utf-8")
    return transformers.Wav2Vec2Processor(
        transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True),
        transformers.Wav2Vec2CTCTokenizer(path, bos_token=None, eos_token=None),
    )


def ctc_model(tokenizer, family="Wav2Vec2"):
    """With layer norm, a mask makes a clip's own frames independent of its padding."""
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        conv_dim=[16, 16],
        conv_kernel=[6, 3],
        conv_stride=[4, 2],
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
        apply_spec_augment=False,
    )
    return getattr(transformers, f"{family}ForCTC")(config).eval()


def ctc_samples(tokenizer):
    random = np.random.default_rng(0)
    return [
        {"input_values": random.normal(size=20 * len(ids) + 13).astype("f4"), "labels": ids}
        for ids in tokenizer(TEXTS).input_ids
    ]


def ctc_collate(samples):
    clips = [sample["input_values"] for sample in samples]
    return {
        "input_values": pad(clips, 0),
        "attention_mask": pad([[1] * len(clip) for clip in clips], 0),
        "labels": pad([sample["labels"] for sample in samples], -100),
    }


@torch.no_grad()
def ctc_transcripts(model, tokenizer):
    clips = [torch.tensor(sample["input_values"])[None] for sample in ctc_samples(tokenizer)]
    return [
        tokenizer.decode(model(clip).logits[0].argmax(-1)).replace("<unk>", "\ufffd")
        for clip in clips
    ]


def whisper_processor():
    """A byte-level tokenizer with no merges, which is how the real one sees Tibetan."""
    tokens = [*sorted(ByteLevel.alphabet()), "<|endoftext|>", *WHISPER_MARKS]
    tokenizer = transformers.WhisperTokenizer(
        vocab={token: id_ for id_, token in enumerate(tokens)},
        merges=[],
        pad_token="<|endoftext|>",
        additional_special_tokens=WHISPER_MARKS,
    )
    return transformers.WhisperProcessor(transformers.WhisperFeatureExtractor(), tokenizer)


def whisper_model(tokenizer):
    """Taught to mishear, since random weights write no Tibetan and never stop early."""
    torch.manual_seed(0)
    config = transformers.WhisperConfig(
        vocab_size=len(tokenizer),
        num_mel_bins=8,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=64,
        max_source_positions=4,
        max_target_positions=64,
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        decoder_start_token_id=tokenizer.convert_tokens_to_ids("<|startoftranscript|>"),
        begin_suppress_tokens=None,
    )
    model = transformers.WhisperForConditionalGeneration(config)
    batch = whisper_collate(whisper_samples(tokenizer, MISHEARD))
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(150):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    return model.eval()


def whisper_samples(tokenizer, texts=TEXTS):
    random = np.random.default_rng(0)
    return [
        {"input_features": random.normal(0, 20, (8, 8)).astype("f4"), "labels": ids[1:]}
        for ids in tokenizer(texts).input_ids
    ]


def whisper_collate(samples):
    return {
        "input_features": pad([sample["input_features"] for sample in samples], 0),
        "labels": pad([sample["labels"] for sample in samples], -100),
    }


def whisper_transcripts(model, tokenizer):
    clips = [torch.tensor(sample["input_features"])[None] for sample in whisper_samples(tokenizer)]
    outputs = [model.generate(clip, max_length=60)[0] for clip in clips]
    return [tokenizer.decode(ids, skip_special_tokens=True) for ids in outputs]


def pad(rows, value):
    tensors = [torch.tensor(row) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=value)


def figures(transcripts):
    cer, ser = tibwer.cer(transcripts, TEXTS), tibwer.ser(transcripts, TEXTS)
    return {
        "eval_tib_micro_cer": cer.micro,
        "eval_tib_macro_cer": cer.macro,
        "eval_tib_micro_ser": ser.micro,
        "eval_tib_macro_ser": ser.macro,
    }


def ours(scores):
    return {key: value for key, value in scores.items() if "_tib_" in key}
