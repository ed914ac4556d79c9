"""The Hamiltonian sampler and its diagnostics."""
