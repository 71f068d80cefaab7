"""A worker: leases, downloads and the compute pool."""
