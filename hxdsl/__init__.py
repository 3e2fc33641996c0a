"""A compiler for neuro-symbolic models that can prove why they decided."""
