"""The model, written a second time in standard ONNX ops, from raw bytes to labels.

The texts of a batch travel as one vector, in which a mark stands before and after each text. Each
module mirrors a part of the TensorFlow model, and takes its tables from that part.
"""
