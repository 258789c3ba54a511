"""What scripts/bench measures. docs/development/performance.md gives the method."""
