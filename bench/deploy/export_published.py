"""Downloads four published models and exports each with Optimum into a folder under FOLDER."""

import sys
from pathlib import Path

import numpy as np
from optimum.exporters.onnx import main_export
from transformers import AutoTokenizer

MODELS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", "feature-extraction"),
    "gpt2": ("openai-community/gpt2", "text-generation-with-past"),
    "t5": ("google-t5/t5-small", "text2text-generation-with-past"),
    "whisper": ("openai/whisper-tiny", "automatic-speech-recognition-with-past"),
}
# Of unequal lengths, so that one is padded.
PROMPTS = [
    "translate English to German: The old bridge over the river was closed for repairs last week.",
    "translate English to French: I like tea.",
]


def save_prompt(name: str, folder: Path) -> None:
    side = "left" if name == "gpt2" else "right"
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side=side)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    np.savez(folder / "prompt.npz", **tokenizer(PROMPTS, padding=True, return_tensors="np"))


def export(name: str, folder: Path) -> None:
    source, task = MODELS[name]
    partial = folder.with_suffix(".partial")
    main_export(
        source,
        partial,
        task=task,
        opset=18,
        library_name="transformers",
        do_validation=False,
        no_post_process=True,
    )
    if name in ("gpt2", "t5"):
        save_prompt(name, partial)
    partial.rename(folder)


if __name__ == "__main__":
    for name in MODELS:
        if not (folder := Path(sys.argv[1]) / name).exists():
            export(name, folder)
