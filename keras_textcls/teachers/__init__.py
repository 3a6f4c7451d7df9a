"""Whatever can label texts for a student: how it is asked, and where its answers are kept."""
