"""The best assignment of ordered nodes to steps, as pure arithmetic."""
