"""One page for each step. A page shows the flow's state and calls its intents."""
