"""The client that front ends use to find, start and query the sidecar."""
