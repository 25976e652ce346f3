"""Between bytes and coefficients: the unpacker, which decodes and samples, and the packer."""
