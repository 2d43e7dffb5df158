"""Prints ONNX Runtime's median seconds for one run: time_onnx.py MODEL.onnx THREADS."""

import statistics
import sys
import time

import numpy as np
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[2])
session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
names = [port.name for port in session.get_inputs()]


def noise(*shape):
    return np.random.default_rng(1).uniform(-0.5, 0.5, shape).astype(np.float32)


if "sr" in names:  # Silero
    inputs = {"input": noise(1, 576), "state": noise(2, 1, 128), "sr": np.array(16000)}
else:  # Basic Pitch
    inputs = {names[0]: noise(1, 43844, 1)}

times, end = [], time.perf_counter() + 1
while (start := time.perf_counter()) < end:
    session.run(None, inputs)
    times.append(time.perf_counter() - start)
print(statistics.median(times))
