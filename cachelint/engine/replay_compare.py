"""Finds the earlier request that a new one most resembles, and how much of it is repeated."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from cachelint.documents.prefixes import common_prefix
from cachelint.engine.replay_blocks import MEDIA, Block
from cachelint.engine.replay_prompt import Prompt

# Enough for thousands of interleaved conversations, and far from half a gigabyte at four bytes a character.
REMEMBERED_CHARACTERS = 40_000_000
_BLOCK_OVERHEAD = 200  # what a block and its index entries weigh, in such characters
_EDGE = 48
_CANDIDATES = 3
_SHORTEST_LINE = 24  # shorter lines repeat by chance


class Comparison(NamedTuple):
    earlier: Prompt
    same_blocks: int
    offset: int  # of the first character that differs, in the block after those
    whole: float  # tokens in the blocks that are the same
    matching: float  # tokens up to the first character that differs
    repeated: float  # those, and the tokens behind them that the earlier request also had

    def differing(self, prompt: Prompt) -> tuple[Block, Block] | None:
        """The earlier block and the new one. None when one request is only longer than the other."""
        at = self.same_blocks
        return (
            (self.earlier.blocks[at], prompt.blocks[at])
            if at < min(len(prompt.blocks), len(self.earlier.blocks))
            else None
        )


class Memory:
    """The most recent requests, indexed by their prefixes, their blocks and the edges of their blocks."""

    def __init__(self, capacity: int = REMEMBERED_CHARACTERS) -> None:
        self._room = capacity
        self._prompts: deque[tuple[Prompt, list[int], int]] = deque()
        self._owners: dict[int, Prompt] = {}

    def closest(self, prompt: Prompt) -> Comparison | None:
        if not self._prompts:
            return None
        votes: dict[Prompt, float] = {}
        for fingerprint, weight in _fingerprints(prompt):
            if owner := self._owners.get(fingerprint):
                votes[owner] = votes.get(owner, 0) + weight
        longest = next(
            (self._owners[block.key] for block in reversed(prompt.blocks) if block.key in self._owners), None
        )
        likely = sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]
        candidates = dict.fromkeys(filter(None, (longest, *likely, self._prompts[-1][0])))
        comparisons = [compare(earlier, prompt) for earlier in candidates]
        return max(comparisons, key=lambda one: (round(one.repeated), one.same_blocks, one.earlier.clock))

    def add(self, prompt: Prompt) -> None:
        keys = [block.key for block in prompt.blocks] + [fingerprint for fingerprint, _ in _fingerprints(prompt)]
        weight = sum(len(block.text) + _BLOCK_OVERHEAD for block in prompt.blocks)
        self._owners.update(dict.fromkeys(keys, prompt))
        self._prompts.append((prompt, keys, weight))
        self._room -= weight
        while self._room < 0 and len(self._prompts) > 1:
            oldest, keys, weight = self._prompts.popleft()
            self._room += weight
            for key in keys:
                if self._owners.get(key) is oldest:
                    del self._owners[key]


def _fingerprints(prompt: Prompt) -> Iterator[tuple[int, float]]:
    for block in prompt.blocks:
        yield hash(block.text), block.tokens
        if len(block.text) > 4 * _EDGE:
            yield hash(block.text[:_EDGE]), block.tokens / 2
            yield hash(block.text[-_EDGE:]), block.tokens / 2


def compare(earlier: Prompt, prompt: Prompt) -> Comparison:
    same = 0
    for old, new in zip(earlier.blocks, prompt.blocks, strict=False):
        if old.key != new.key:
            break
        same += 1
    whole = prompt.blocks[same - 1].end if same else 0.0
    before, after = earlier.blocks[same:], prompt.blocks[same:]
    if not before or not after:
        return Comparison(earlier, same, 0, whole, whole, whole)

    offset = common_prefix(before[0].text, after[0].text) if before[0].role == after[0].role != MEDIA else 0
    matching = whole + after[0].tokens * offset / max(1, len(after[0].text))
    # Blocks that were only moved or pushed along are found by their text; the rest are paired in order.
    old_texts, new_texts = {block.text for block in before}, {block.text for block in after}
    repeated = whole + sum(block.tokens for block in after if block.text in old_texts)
    gone: dict[str, deque[Block]] = {}
    for block in before:
        if block.text not in new_texts and block.role != MEDIA:
            gone.setdefault(block.role, deque()).append(block)
    for block in after:
        if block.tokens and block.text not in old_texts and gone.get(block.role):
            repeated += block.tokens * _shared_part(gone[block.role].popleft().text, block.text)
    return Comparison(earlier, same, offset, whole, matching, max(repeated, matching))


def changed_middles(old: str, new: str) -> tuple[str, str]:
    """The two texts without the start and the end that they share."""
    start = common_prefix(old, new)
    end = common_prefix(old[start:][::-1], new[start:][::-1])
    return old[start : len(old) - end], new[start : len(new) - end]


def is_reordering(old: str, new: str) -> bool:
    return len(old) == len(new) and Counter(old) == Counter(new)


def _shared_part(old: str, new: str) -> float:
    """The share of `new` that `old` also holds."""
    old_middle, middle = changed_middles(old, new)
    if not middle or is_reordering(old_middle, middle):
        return 1.0
    old_lines = set(old_middle.split("\n"))
    kept = sum(len(line) + 1 for line in middle.split("\n") if len(line) >= _SHORTEST_LINE and line in old_lines)
    return 1 - max(0, len(middle) - kept) / len(new)
