"""A trained model's answers for any number of texts, and their calibration."""
