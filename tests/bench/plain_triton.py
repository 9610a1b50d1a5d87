"""plain_triton.py SECONDS: the runs a second of small_triton.py's target as a loop of plain PyTorch, with no checks."""

import random
import sys
import time

import torch
from small_triton import scale


def run():
    x = torch.rand(random.randint(1, 1024))
    assert torch.allclose(scale(x.cuda()).cpu(), 3 * x)


torch.set_num_threads(1)
run()
runs, start = 0, time.perf_counter()
while time.perf_counter() < start + float(sys.argv[1]):
    run()
    runs += 1
print("rate", round(runs / (time.perf_counter() - start)))
