"""Saying so when a machine has a GPU that TensorFlow cannot use."""

import os
import shutil
import subprocess
import warnings
from pathlib import Path

import tensorflow as tf

DRIVER_FOLDER = Path("/proc/driver/nvidia/gpus")


def warn_of_unused_gpu() -> None:
    """TensorFlow says so only among its start-up lines, which the command hides."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not hidden and not tf.config.list_physical_devices("GPU") and _has_nvidia_gpu():
        warnings.warn(
            "This machine has an NVIDIA GPU that TensorFlow cannot use, so training runs on the "
            'CPU. The "gpu" extra installs the CUDA libraries: in a clone, run pip install '
            '".[gpu]". KERAS_TEXTCLS_DEBUG=1 shows the reason that TensorFlow gives.',
            stacklevel=4,
        )


def _has_nvidia_gpu() -> bool:
    """Under WSL the driver has no folder, but it has its program."""
    if any(DRIVER_FOLDER.glob("*")):
        return True
    if not (program := shutil.which("nvidia-smi")):
        return False
    try:
        listing = subprocess.run([program, "-L"], capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listing.returncode == 0 and bool(listing.stdout.strip())
