"""One of two processes under torch.distributed. It writes its figures into the folder given."""

import json
import os
import sys
from pathlib import Path

import hf_models
import torch.distributed
import transformers

import tibwer_hf


def main(folder, rank):
    # Meeting through a file leaves gloo's sockets, on loopback, as the only ones.
    torch.distributed.init_process_group(
        "gloo", init_method=(folder / "meeting").as_uri(), rank=rank, world_size=2
    )
    folder /= str(rank)
    folder.mkdir()
    processor = hf_models.ctc_processor(folder)
    model = hf_models.ctc_model(processor.tokenizer)
    transcripts = hf_models.ctc_transcripts(model, processor.tokenizer)
    found = {}

    for cut in 2, 0:
        share = slice(cut, None) if rank else slice(cut)
        rate = tibwer_hf.TibetanErrorRate("cer")
        for pair in zip(transcripts[share], hf_models.TEXTS[share], strict=True):
            rate.update(*pair)
        found[f"torchmetrics {cut}"] = rate.compute().item()

    tibwer_hf.mask_padded_frames(model)
    for by_batch in False, True:
        trainer = transformers.Trainer(
            model=model,
            args=transformers.TrainingArguments(
                folder,
                use_cpu=True,
                ddp_backend="gloo",
                per_device_eval_batch_size=2,
                batch_eval_metrics=by_batch,
            ),
            eval_dataset=hf_models.ctc_samples(processor.tokenizer),
            data_collator=hf_models.ctc_collate,
            compute_metrics=tibwer_hf.make_compute_metrics(
                processor, save_to=folder.parent / "runs"
            ),
            preprocess_logits_for_metrics=tibwer_hf.ctc_argmax,
        )
        assert trainer.accelerator.num_processes == 2
        found[f"trainer {by_batch}"] = hf_models.ours(trainer.evaluate())

    processor = hf_models.whisper_processor()
    trainer = transformers.Seq2SeqTrainer(
        model=hf_models.whisper_model(processor.tokenizer),
        args=transformers.Seq2SeqTrainingArguments(
            folder,
            use_cpu=True,
            ddp_backend="gloo",
            per_device_eval_batch_size=3,
            predict_with_generate=True,
            generation_max_length=60,
            max_steps=2,
            eval_strategy="steps",
            eval_steps=1,
            save_strategy="no",
        ),
        train_dataset=hf_models.whisper_samples(processor.tokenizer),
        eval_dataset=hf_models.whisper_samples(processor.tokenizer),
        data_collator=hf_models.whisper_collate,
        compute_metrics=tibwer_hf.make_compute_metrics(processor, save_to=folder.parent / "steps"),
    )
    trainer.train()
    found["references"] = trainer.compute_metrics.references

    (folder / "found.json").write_text(json.dumps(found), "utf-8")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(os.environ["RANK"]))
