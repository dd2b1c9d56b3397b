"""Carrying the word boundaries of a reply over to the text that was sent."""

from itertools import pairwise

import tibwer


def cut_like(words: list[str], text: str) -> list[str]:
    """Cut the text where the words begin. They must hold its letters, but may differ in delimiters.

    The walk is backwards, so that a delimiter which the words lack stays with the word before it.

    >>> cut_like(["བཀྲཤིས", "བདེ་", "།"], "བཀྲ་ཤིས་བདེ།")
    ['བཀྲ་ཤིས་', 'བདེ', '།']
    """
    text = text.replace("|", " ")  # in a reply, the text's own bars are boundaries too
    letters = set("".join(tibwer.syllable_segment(text)))
    unmatched = [index for index, character in enumerate(text) if not character.isspace()]
    start = len(text)
    cuts = [start]
    for word in reversed(words[1:]):
        for character in reversed(word):
            if character in letters:
                while text[start := unmatched.pop()] != character:
                    pass
            elif unmatched and text[unmatched[-1]] == character:
                start = unmatched.pop()
        cuts.append(start)
    pieces = (text[begin:end].strip() for begin, end in pairwise([0, *reversed(cuts)]))
    return [piece for piece in pieces if piece]
