"""Live traffic: scoring it, raising alerts, and sorting it into topics."""
