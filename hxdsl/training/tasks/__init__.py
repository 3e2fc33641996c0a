"""Which tasks are trained on, which steer training, and which are only tested."""
