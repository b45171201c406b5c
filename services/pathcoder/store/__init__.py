"""The review database, which the review page and the listener share."""
