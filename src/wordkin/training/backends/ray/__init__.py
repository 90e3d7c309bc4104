"""Replicas as Ray actors. `actor` runs on the nodes, and the rest on the driver."""
