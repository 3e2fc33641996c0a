"""Torch modules that go to the user, or come from them."""
