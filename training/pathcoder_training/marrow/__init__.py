"""Trains, evaluates and extends the model that labels bone-marrow aspirate synopses."""
