"""Supervision for the finding questions: phrases located in real reports, and model-written lines."""
