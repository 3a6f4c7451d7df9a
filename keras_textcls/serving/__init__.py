"""The two exports, a SavedModel for TF Serving and an ONNX file: writing, checking and running."""
