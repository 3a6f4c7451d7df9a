"""Zero-shot classification by natural language inference (NLI), as a peer for training from names.

It needs PyTorch, so the rows are drawn in the project's environment and answered in another:

    python -m tools.nli_peer draw DATA TASK.json
    pip install torch transformers scipy
    python tools/nli_peer.py answer MODEL TASK.json ANSWERS.json --rows 100 --validation 20

The pipeline makes one pass for each text and class, so only a sample is affordable. The validation
rows are training rows, whose labels no other model is given. They choose the template.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

TEMPLATES = ("This text is about {}.", "This example is {}.", "The sentiment is {}.")
"""The first is used when there are no validation rows, and wins a tie."""
DRAWN = 1000
LARGEST_BATCH = 32


def draw(data: str, task_file: Path) -> None:
    """Writes shuffled rows, so that the first few of them are a random sample too."""
    from tools.splits import training_and_test

    training, test = training_and_test(data)
    task = {
        "classes": sorted(set(training.labels)),
        "validation": training.sample(DRAWN),
        "test": test.sample(DRAWN),
    }
    task_file.write_text(json.dumps(task), encoding="utf-8")


def answer(model: str, task_file: Path, answers_file: Path, rows: int, validation: int) -> None:
    """Saves after every text, so that a run that is stopped leaves a smaller sample."""
    from scipy.stats import binomtest
    from transformers import pipeline

    task = json.loads(task_file.read_text(encoding="utf-8"))
    classes = {name.replace("_", " "): name for name in task["classes"]}
    # Some weights are stored as float16, which is slow on a CPU.
    peer = pipeline("zero-shot-classification", model=model, device="cpu", dtype="float32")

    def classify(text: str, template: str) -> str:
        batch = min(len(classes), LARGEST_BATCH)
        found = peer(text, list(classes), hypothesis_template=template, batch_size=batch)
        return classes[found["labels"][0]]

    held = list(zip(*task["validation"], strict=True))[:validation]
    scores = {t: sum(classify(text, t) == label for text, label in held) for t in TEMPLATES}
    template = max(TEMPLATES, key=scores.__getitem__)
    texts, labels = task["test"]
    answers: list[str] = []
    result: dict[str, Any] = {"model": model, "template": template}
    result["validation"] = {"rows": len(held), "right": scores}
    seconds = 0.0
    for count, text in enumerate(texts[:rows], 1):
        start = time.process_time()
        answers.append(classify(text, template))
        seconds += time.process_time() - start
        right = sum(map(str.__eq__, answers, labels))
        result |= {
            "rows": count,
            "accuracy": right / count,
            "interval": list(binomtest(right, count).proportion_ci(method="wilson")),
            "cpu_seconds_a_text": seconds / count,
        }
        sample = {"texts": texts[:count], "labels": labels[:count], "answers": answers}
        answers_file.write_text(json.dumps(result | sample), encoding="utf-8")
    print(json.dumps(result))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    drawing, answering = commands.add_parser("draw"), commands.add_parser("answer")
    drawing.set_defaults(command=draw)
    drawing.add_argument("data")
    drawing.add_argument("task_file", type=Path)
    answering.set_defaults(command=answer)
    answering.add_argument("model")
    answering.add_argument("task_file", type=Path)
    answering.add_argument("answers_file", type=Path)
    answering.add_argument("--rows", type=int, default=100)
    answering.add_argument("--validation", type=int, default=0)
    arguments = vars(parser.parse_args())
    arguments.pop("command")(**arguments)


if __name__ == "__main__":
    main()
