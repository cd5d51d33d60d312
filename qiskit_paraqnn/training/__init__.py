"""Training on the self-consistent loss: the readouts by Gauss-Newton, then the hidden layers."""
