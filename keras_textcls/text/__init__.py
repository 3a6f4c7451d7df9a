"""From raw strings to ids, batches and splits. The tokenizers run in the TensorFlow graph."""
