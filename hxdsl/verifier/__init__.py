"""Proofs about a network on a box of inputs."""
