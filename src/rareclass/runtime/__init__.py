"""What every layer runs on: threads, compiled kernels and checks of parameters."""
