"""The parts of scripts/real-clusters."""
