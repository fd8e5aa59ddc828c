"""What each report says, as blocks that any format can render. `blocks.py` defines them."""
