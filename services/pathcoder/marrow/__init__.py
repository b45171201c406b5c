"""Labels bone-marrow aspirate synopses."""
