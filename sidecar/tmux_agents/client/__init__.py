"""How a front end finds, starts and asks the sidecar."""
