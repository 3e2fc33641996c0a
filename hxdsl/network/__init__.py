"""Layers as arrays: the forward pass, and ONNX in and out."""
