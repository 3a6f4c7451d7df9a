"""The stage in which a teacher labels unlabelled and made-up texts for a student to learn."""
