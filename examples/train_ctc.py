"""Train a tiny Wav2Vec2 on a CPU, and keep the checkpoint with the lowest character error rate.

    python examples/train_ctc.py OUTPUT_FOLDER
    tibwer OUTPUT_FOLDER/runs

It needs transformers[torch] and downloads nothing. The "speech" is a noisy buzz for each character
of references.txt, so the rates say nothing about real recognition.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import transformers

import tibwer_hf

FRAME = 16  # samples


def make_processor(texts, folder):
    characters = sorted(set("".join(texts).replace(" ", "|")))
    vocabulary = {token: id_ for id_, token in enumerate([*characters, "<unk>", "<pad>"])}
    path = folder / "vocab.json"
    path.write_text(json.dumps(vocabulary), encoding="utf-8")
    return transformers.Wav2Vec2Processor(
        transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True),
        transformers.Wav2Vec2CTCTokenizer(path, bos_token=None, eos_token=None),
    )


def make_dataset(texts, tokenizer):
    """A frame of sound and a frame of silence for each character."""
    random = np.random.default_rng(0)
    sounds = random.normal(size=(len(tokenizer), 2 * FRAME))
    sounds[:, FRAME:] = 0
    dataset = []
    for labels in tokenizer(texts).input_ids:
        clip = sounds[labels].ravel()
        dataset.append({"input_values": clip + random.normal(0, 0.2, len(clip)), "labels": labels})
    return dataset


def make_model(tokenizer):
    config = transformers.Wav2Vec2Config(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        conv_dim=[64],
        conv_kernel=[FRAME],
        conv_stride=[FRAME],
        feat_extract_norm="layer",
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_conv_pos_embeddings=2,
        apply_spec_augment=False,
        ctc_loss_reduction="mean",
    )
    return transformers.Wav2Vec2ForCTC(config)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    transformers.set_seed(0)
    texts = Path(__file__).with_name("references.txt").read_text(encoding="utf-8").splitlines()
    processor = make_processor(texts, folder)
    dataset = make_dataset(texts, processor.tokenizer)
    model = make_model(processor.tokenizer)

    def collate(samples):
        clips = [sample["input_values"] for sample in samples]
        batch = processor(clips, sampling_rate=16000, padding=True, return_tensors="pt")
        ids = [{"input_ids": sample["labels"]} for sample in samples]
        labels = processor.tokenizer.pad(ids, return_tensors="pt")
        batch["labels"] = labels.input_ids.masked_fill(labels.attention_mask == 0, -100)
        return batch

    tibwer_hf.mask_padded_frames(model)
    compute_metrics = tibwer_hf.make_compute_metrics(processor, save_to=folder / "runs")
    trainer = transformers.Trainer(
        model=model,
        args=transformers.TrainingArguments(
            folder,
            use_cpu=True,
            max_steps=200,
            learning_rate=1e-2,
            per_device_train_batch_size=6,
            eval_strategy="steps",
            eval_steps=40,
            save_steps=40,
            disable_tqdm=True,
            load_best_model_at_end=True,
            metric_for_best_model="tib_micro_cer",  # SER would not see a loop of tseks.
            greater_is_better=False,  # The default would keep the worst checkpoint.
        ),
        data_collator=collate,
        train_dataset=dataset[:18],
        eval_dataset=dataset[18:],
        processing_class=processor,
        compute_metrics=compute_metrics,
        preprocess_logits_for_metrics=tibwer_hf.ctc_argmax,
    )
    trainer.train()
    trainer.evaluate()
    best = Path(trainer.state.best_model_checkpoint).name
    print(f"best: {best}, SER {compute_metrics.results['ser'].micro:.4f}")
    print("heard:", compute_metrics.predictions[0])
    print("said: ", compute_metrics.references[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where to write the checkpoints")
    main(parser.parse_args().folder)
