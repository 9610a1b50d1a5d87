"""The parts of `lanefuzz doctor`, `init` and `triage --export` that know Python. None imports PyTorch."""
