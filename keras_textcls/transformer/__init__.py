"""Pretrained encoders: choosing, loading, tokenizing for and running one."""
