"""The SoC for an iCE40 UP5K, in which every logic cell counts."""
