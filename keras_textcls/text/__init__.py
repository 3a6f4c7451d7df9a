"""From raw strings to ids, inside the TensorFlow graph; vocabularies and word vectors."""
