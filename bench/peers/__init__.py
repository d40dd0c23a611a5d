"""What the peers run. Each prints its findings as JSON."""
