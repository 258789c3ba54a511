"""Listing, watching, renaming and explaining agents."""
