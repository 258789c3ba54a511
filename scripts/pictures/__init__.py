"""Makes the pictures in docs/ from the demo. scripts/make-pictures runs this."""
