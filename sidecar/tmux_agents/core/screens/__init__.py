"""From a captured screen to a reading, by a profile's rules."""
