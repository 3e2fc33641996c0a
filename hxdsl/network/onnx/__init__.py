"""ONNX in and out. `importer` and `export` are the ways in; the rest serves them."""
