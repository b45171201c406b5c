"""Codes pathology reports: the extractor, the coder, and the flow that chains them."""
