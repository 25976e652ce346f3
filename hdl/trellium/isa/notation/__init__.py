"""Sapphire's text notation (Banerjee et al. 2019, Appendix B), as a front end to the builder."""
