"""The manager: job ledgers and the scaling rule, both pure, and the loop around them."""
