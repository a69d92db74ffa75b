"""Running the policy decoder for many episodes at once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from omnijarvis.configs.errors import UserError
from omnijarvis.decoder_policy.policy import Percept, State
from omnijarvis.decoder_policy.senses import counts, senses
from omnijarvis.tokenizer.encoder import Code, code_values, commanded
from omnijarvis.tokenizer.model import Tokenizer


class Body:
    """One episode as the decoder knows it. Its memory outlives each code."""

    def __init__(self, tokenizer: Tokenizer, seed: int | None) -> None:
        self.levels, actions = tokenizer.levels, tokenizer.spec.actions
        self.rng = np.random.default_rng(seed)
        self.state: State | None = None
        self.previous = actions.encode(actions.flatten(actions.noop())[None])[0]
        self.frame = np.zeros((*tokenizer.spec.frame_size, 3), np.uint8)
        self.inventory: Mapping[str, int] = {}
        self._carries_on_at = tokenizer.chunk.window * tokenizer.decoder_settings.carry_on
        self._code: Code | None = None
        self.age = 0
        self.command(None)

    def command(self, code: Code | None) -> None:
        """Begin a chunk. With None, the decoder plays with no code."""
        self.values = torch.zeros(len(self.levels) + 1)
        if code is not None:
            if len(code) != len(self.levels) or not all(
                0 <= digit < level for digit, level in zip(code, self.levels, strict=True)
            ):
                ranges = " ".join(f"0-{level - 1}" for level in self.levels)
                raise UserError(f"{code} is not a code. Give one number for each of: {ranges}.")
            self.values = commanded(code_values([code], self.levels))[0]
        self.announced = not (0 < self._carries_on_at <= self.age and code == self._code)
        self._code, self.age = code, 0
        self.events: Counter[str] = Counter()

    def see(
        self, frame: np.ndarray, inventory: Mapping[str, int], events: Mapping[str, int]
    ) -> None:
        self.frame, self.inventory = frame, inventory
        if events:
            self.events.update(events)


class Motor:
    def __init__(self, tokenizer: Tokenizer, guidance: float | None = None) -> None:
        self.tokenizer, settings = tokenizer, tokenizer.decoder_settings
        self.temperature = settings.temperature
        self.guidance = settings.guidance if guidance is None else guidance
        self._autocast = tokenizer.autocast

    @torch.inference_mode()
    def step(self, bodies: Sequence[Body]) -> list[tuple[np.ndarray, bool]]:
        """For each body, a sample of each action head, and whether it thinks its chunk is over.

        Nothing is taken as done until `take` is called.
        """
        tokenizer, spec, size = self.tokenizer, self.tokenizer.spec, len(bodies)
        copies = 2 if self.guidance else 1  # the second runs with no code, on a memory of its own
        held = counts(spec.items, [body.inventory for body in bodies])
        parts = (
            np.stack([body.frame for body in bodies]),
            torch.stack([body.values for body in bodies]),
            [body.announced and body.age == 0 for body in bodies],
            senses(held, counts(spec.events, [body.events for body in bodies])),
            np.stack([body.previous for body in bodies]),
        )
        percept = Percept(*(torch.as_tensor(part, device=tokenizer.device) for part in parts))
        if self.guidance:
            percept = Percept(*(part.repeat_interleave(2, 0) for part in percept))
            percept.code[1::2] = 0
        states = [body.state or tokenizer.decoder.initial_state(copies) for body in bodies]
        state = states[0] if size == 1 else tuple(map(torch.cat, zip(*states, strict=True)))
        with self._autocast():
            prediction, state = tokenizer.decoder.step(percept, state)
        for body, *own in zip(bodies, *(part.split(copies) for part in state), strict=True):
            body.state = tuple(own)
        scores = []
        for head in prediction.logits:
            logits = head.float().log_softmax(-1).cpu().numpy()
            if self.guidance:
                logits = logits[::2] + self.guidance * (logits[::2] - logits[1::2])
            # Sampled, since the likeliest action alone can repeat for ever against a wall.
            noise = np.stack([body.rng.gumbel(size=logits.shape[1]) for body in bodies])
            scores.append(logits + self.temperature * noise)
        done = (prediction.done[::copies] > 0).tolist()
        return list(zip(spec.actions.choose(scores), done, strict=True))

    def take(self, body: Body, classes: np.ndarray) -> Any:
        """The game's own action for a sample that is going to be played."""
        body.previous, body.age = classes, body.age + 1
        return self.tokenizer.spec.actions.decode(classes)
