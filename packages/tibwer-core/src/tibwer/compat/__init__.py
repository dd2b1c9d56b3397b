"""The functions of tibetan-wer and of earlier releases, as thin calls of the layers above."""
