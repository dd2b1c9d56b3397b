"""The reward in the training guide."""

import pytest
from hf_manual import run_block

RIGHT = "བཀྲ་ཤིས་བདེ་ལེགས།"


@pytest.mark.parametrize("wrap", [str, lambda text: [{"role": "assistant", "content": text}]])
def test_the_reward_takes_chats_and_pays_nothing_for_a_loop(wrap):
    reward = run_block("def reward(")["reward"]
    texts = [RIGHT, "བཀྲ་ཤིས་བདེ་ལེག།", RIGHT + "་" * 440, RIGHT + " " * 440, "", "", "་" * 440]
    references = [RIGHT] * 5 + [""] * 2
    rewards = reward(completions=list(map(wrap, texts)), references=references, prompts=None)
    assert rewards == [1, 0.75, 0, 0, 0, 1, 0]
