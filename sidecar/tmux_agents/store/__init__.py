"""The SQLite store, which keeps what must outlive the sidecar."""
