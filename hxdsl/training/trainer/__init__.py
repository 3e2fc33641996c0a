"""Gradient descent in torch. `train.py` is the way in."""
