"""The sidecar: discover, observe, decide, publish; and its socket."""
