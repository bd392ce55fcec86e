"""Seeded random programs of LLVM IR, with no undefined or unspecified behaviour."""
