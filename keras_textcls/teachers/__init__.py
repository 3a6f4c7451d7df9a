"""Whatever can label texts for a student, and the stage in which it teaches one."""
