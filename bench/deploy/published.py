"""Compares published models with their accelerated forms: FOLDER ROUNDS.

Beside each `NAME/PART.onnx` in the folder is a `NAME/PART.fast.onnx`. It fails if a result or a
generated token differs, and prints both models' seconds for each piece of work as JSON.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

from bench.deploy.timing import paired_seconds
from tests.conformance.onnx.transformers import corpus
from tests.conformance.onnx.transformers.corpus import Arrays, Case

SUFFIXES = (".onnx", ".fast.onnx")
GENERATED_TOKENS = 24
# What is timed for each model: a name, the sizes, and the length of the encoder's result.
WORK = {
    "minilm/model": [("128 tokens", Case(1, 128), 0), ("384 tokens", Case(1, 384), 0)],
    "gpt2/model": [("128 tokens", Case(1, 128), 0), ("a token after 512", Case(1, 1, 512), 0)],
    "t5/encoder_model": [("128 tokens", Case(1, 128), 0)],
    "t5/decoder_model": [("the first token", Case(1, 1), 128)],
    "t5/decoder_with_past_model": [("a token after 64", Case(1, 1, 64), 128)],
    "whisper/encoder_model": [("30 s of sound", Case(1, 1), 0)],
    "whisper/decoder_model": [("the first 4 tokens", Case(1, 4), 1500)],
    "whisper/decoder_with_past_model": [("a token after 64", Case(1, 1, 64), 1500)],
}

Sessions = dict[str, onnxruntime.InferenceSession]


def run(session: onnxruntime.InferenceSession, offered: Arrays) -> Arrays:
    return corpus.results(session, {one.name: offered[one.name] for one in session.get_inputs()})


def as_past(results: Arrays) -> Arrays:
    return {name.replace("present", "past_key_values"): one for name, one in results.items()}


def generate_gpt2(sessions: Sessions, prompt: Arrays) -> Iterator[list[int]]:
    session = sessions["gpt2/model"]
    tokens, mask = prompt["input_ids"], prompt["attention_mask"]
    state = dict(corpus.feeds(session, Case(*tokens.shape)))
    for _ in range(GENERATED_TOKENS):
        positions = np.maximum(mask.cumsum(axis=1) - 1, 0)[:, -tokens.shape[1] :].copy()
        state |= {"input_ids": tokens, "attention_mask": mask, "position_ids": positions}
        results = run(session, state)
        state |= as_past(results)
        tokens = results["logits"][:, -1:].argmax(axis=-1)
        mask = np.concatenate([mask, np.ones_like(tokens)], axis=1)
        yield tokens.ravel().tolist()


def generate_t5(sessions: Sessions, prompt: Arrays) -> Iterator[list[int]]:
    state = {
        "encoder_hidden_states": run(sessions["t5/encoder_model"], prompt)["last_hidden_state"],
        "encoder_attention_mask": prompt["attention_mask"],
        "input_ids": np.zeros_like(prompt["input_ids"][:, :1]),
    }
    for step in range(GENERATED_TOKENS):
        state["cache_position"] = np.array([step])
        results = run(sessions["t5/decoder_with_past_model" if step else "t5/decoder_model"], state)
        state |= as_past(results)
        state["input_ids"] = results["logits"][:, -1:].argmax(axis=-1)
        yield state["input_ids"].ravel().tolist()


GENERATORS = {"gpt2": generate_gpt2, "t5": generate_t5}


def compare(folder: Path, model: str, rounds: int) -> Iterator[tuple[str, tuple[float, float]]]:
    parts = [part for part in WORK if part.startswith(f"{model}/")]
    old, new = (
        {part: corpus.open_session(folder / f"{part}{suffix}") for part in parts}
        for suffix in SUFFIXES
    )
    for part in parts:
        # This one has a fixed length and no mask, and takes long.
        cases = [Case(1, 1)] if part == "whisper/encoder_model" else corpus.cases_for(old[part])
        if faults := list(corpus.faults(old[part], new[part], cases)):
            raise RuntimeError(f"{part}: {faults[0]}")
    if generate := GENERATORS.get(model):
        prompt = dict(np.load(folder / model / "prompt.npz"))
        if list(generate(old, prompt)) != list(generate(new, prompt)):
            raise RuntimeError(f"{model} generates other tokens")
    for part in parts if rounds else []:
        before, after = (folder / f"{part}{suffix}" for suffix in SUFFIXES)
        for work, case, source in WORK[part]:
            inputs = corpus.feeds(old[part], case, source)
            yield f"{part}, {work}", paired_seconds(before, after, inputs, rounds, turn=2)


if __name__ == "__main__":
    models = dict.fromkeys(part.partition("/")[0] for part in WORK)
    found = (compare(Path(sys.argv[1]), model, int(sys.argv[2])) for model in models)
    print(json.dumps({work: seconds for rows in found for work, seconds in rows}))
